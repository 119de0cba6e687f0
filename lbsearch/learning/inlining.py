"""A decorator for the steps of an inner loop."""

from lbsearch.engine.compiling import Function, _compile


def inlined(function: Function) -> Function:
    """Like `routine`, and copied into its callers: passing a tuple of arrays costs more than a small step."""
    return _compile(function, _nrt=False, forceinline=True)
