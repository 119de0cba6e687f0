"""The built-in families and transforms, one to a file."""

import lbsearch as lb


@lb.hookimpl
def lbsearch_families() -> list[type]:
    return [family for family in lb.discover(__name__, lb.Family) if not issubclass(family, lb.Transform)]


@lb.hookimpl
def lbsearch_transforms() -> list[type]:
    return lb.discover(__name__, lb.Transform)
