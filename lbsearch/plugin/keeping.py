"""Copies of played plans, packed into one array that compiled code can extend.

Each is its number of segments, 1 if it has weights and else 0, its ends, and then its rules.
"""

from collections.abc import Iterator

import numpy as np

from lbsearch.engine.compiling import kernel
from lbsearch.mdp.arrays import Floats, Plan
from lbsearch.mdp.policy import Policy


@kernel
def pack(kept: Floats, plan: Plan) -> Floats:
    """`kept`, and then `plan`."""
    rules = plan.weights.size or plan.actions.size
    packed, used = np.empty(kept.size + 2 + plan.ends.size + rules), kept.size + 2
    for i in range(kept.size):
        packed[i] = kept[i]
    packed[used - 2], packed[used - 1] = plan.ends.size, plan.weights.size > 0
    for i in range(plan.ends.size):
        packed[used + i] = plan.ends[i]
    for i in range(rules):
        packed[used + plan.ends.size + i] = (
            plan.weights.flat[i] if plan.weights.size else plan.actions.flat[i]
        )
    return packed


def unpack(kept: Floats, states: int, actions: int) -> Iterator[Policy]:
    """The policies in `kept`, in order."""
    while kept.size:
        segments, shape = int(kept[0]), (states, actions) if kept[1] else (states,)
        ends, rules, kept = np.split(kept[2:], [segments, segments * (1 + np.prod(shape))])
        yield Policy.piecewise(zip(np.diff(ends, prepend=0), rules.reshape(segments, *shape), strict=True))
