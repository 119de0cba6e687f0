"""The budgets at which recommendations are graded."""

from bisect import bisect_right

CHECKPOINTS = sorted({round(2 ** (k / 4)) for k in range(4 * 62 + 5)})  # 1, 2, ..., 8, 10, 11, 13, 16, ...


def next_checkpoint(budget: int) -> int:
    """The first checkpoint above `budget`."""
    return CHECKPOINTS[bisect_right(CHECKPOINTS, budget)]
