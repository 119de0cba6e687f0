"""The conformance checks, which the built-in plugins pass too. `lbsearch plugin check` runs the same ones."""

from lbsearch.testing.checking import Finding, assert_conforms, check

__all__ = ["Finding", "assert_conforms", "check"]
