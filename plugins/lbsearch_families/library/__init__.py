"""The field's lower bounds, each as a construction's file."""

from pathlib import Path

import lbsearch as lb

FAMILIES = [lb.read_construction(file) for file in sorted(Path(__file__).parent.glob("*.toml"))]

for family in FAMILIES:  # as members of this module, they go to a worker by name
    family.__module__, family.__qualname__ = __name__, family.name.replace("-", "_")
    globals()[family.__qualname__] = family
