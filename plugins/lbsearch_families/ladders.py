"""Default horizons that depend on a family's fields, and even cuts of a horizon."""

from collections.abc import Callable, Sequence

import lbsearch as lb


def set_horizons(family: lb.Family, horizons: Sequence[int], held_out: Sequence[int] | None) -> None:
    """For a frozen family's `__post_init__`."""
    object.__setattr__(family, "horizons", horizons)
    object.__setattr__(family, "held_out", held_out)


def rescale_horizons(transform: lb.Transform, rescale: Callable[[int], int]) -> None:
    """Make a transform's default horizons those that stand for its base's."""
    horizons, held_out = (
        tuple(sorted({min(rescale(horizon), lb.MAX_HORIZON) for horizon in ladder or ()}))
        for ladder in (transform.base.horizons, transform.base.held_out)
    )
    set_horizons(transform, horizons, held_out or None)


def even_lengths(steps: int, parts: int) -> list[int]:
    """Lengths that sum to `steps`, and differ by at most one."""
    return [steps * (part + 1) // parts - steps * part // parts for part in range(parts)]
