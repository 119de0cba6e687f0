"""Markdown tables, and figures in them."""

from typing import NamedTuple


class Row(NamedTuple):
    work: str
    target: str
    measured: str
    met: bool | None  # None if there is no target, or no figure


def at_most(work, limit, value, unit="times", remark=""):
    return Row(work, f"at most {limit} {unit}", _measured(value, unit, remark), value <= limit)


def at_least(work, limit, value, unit="times faster", remark=""):
    return Row(work, f"at least {limit} {unit}", _measured(value, unit, remark), value >= limit)


def without_peers(work):
    return Row(work, "", "needs `--peers`", None)


def heading(*names):
    print()
    line(*names)
    print("|---" * len(names) + "|")


def line(*cells):
    print(
        "|",
        " | ".join(figure(cell) if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def targets(rows):
    heading("Work", "Target", "Measured", "")
    for row in rows:
        line(*row[:3], "" if row.met is None else "met" if row.met else "**missed**")


def figure(value):
    """Three digits."""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{figure(seconds * scale)} {unit}"


def _measured(value, unit, remark):
    return f"{figure(value)} {unit}" + f" ({remark})" * bool(remark)
