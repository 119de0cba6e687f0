"""The field's lower bounds, each as a construction's file."""

from pathlib import Path

import lbsearch as lb


def _member(file: Path) -> type:
    """As a member of this module, a family is discovered, and goes to a worker by name."""
    family = lb.read_construction(file)
    family.__module__, family.__qualname__ = __name__, family.name.replace("-", "_")
    globals()[family.__qualname__] = family
    return family


FAMILIES = [_member(file) for file in sorted(Path(__file__).parent.glob("*.toml"))]
