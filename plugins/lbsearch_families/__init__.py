"""The built-in families and transforms, one to a file."""

import lbsearch as lb
from lbsearch_families.calibration import ROWS


@lb.hookimpl
def lbsearch_families() -> list[type]:
    return [family for family in lb.discover(__name__, lb.Family) if not issubclass(family, lb.Transform)]


@lb.hookimpl
def lbsearch_transforms() -> list[type]:
    return lb.discover(__name__, lb.Transform)


@lb.hookimpl
def lbsearch_calibrations() -> list[lb.Calibration]:
    return ROWS
