"""Whether a family has features, and which transform dropped them."""

from lbsearch.execution.heartbeat import HEARTBEAT
from lbsearch.plugin import Family, Transform


def has_features(family: Family) -> bool:
    """Whether `features` returns any, at one of the family's own horizons."""
    try:
        with HEARTBEAT.inside(family, None):
            return any(family.features(horizon) is not None for horizon in family.horizons or Family.horizons)
    except Exception:  # it tries to give some, and `Instances` names the failure if it recurs
        return True


def lost_features(family: Family) -> str | None:
    """Which transform drops its base's features and why, if one does."""
    if not isinstance(family, Transform) or has_features(family):
        return None
    if has_features(family.base):
        return f"the transform {family.name!r} drops its base's features, since {family.why_no_features}"
    return lost_features(family.base)


def missing_features(family: Family) -> str | None:
    """Why a learner that needs features cannot run, if it cannot."""
    if has_features(family):
        return None
    lost = lost_features(family)
    return "needs features, which this family does not have" + (f": {lost}" if lost else "")
