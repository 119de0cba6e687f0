"""The rules that all of a construction's models keep, on its whole range."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from .conditions import Argument
from .formulas import evaluate
from .model import Model
from .polynomials import Ratio

Point = Mapping[str, Fraction]
TEXTS = {
    "total_reward": "rewards are nonnegative and total at most 1 in H steps",
    "step_reward": "each reward lies in [0, 1]",
    "stationary": "transitions and rewards do not depend on the step",
    "fixed_size": "the numbers of states and actions need not grow with H",
    "coarse_epsilon": "eps need not shrink as H grows",
}


def keeps(rule: str, argument: Argument, total: Any, example: Point) -> bool:
    """Whether this is shown. `total` is the function T, or None if no reward is above 1/H."""
    model = argument.model
    tests: dict[str, Callable[[], bool]] = {
        "total_reward": lambda: _total_is_bounded(argument, total),
        "step_reward": lambda: _rewards_within(model, argument.one),
        "stationary": lambda: model.is_stationary,
        "fixed_size": lambda: _size_is_fixed(model),
        "coarse_epsilon": lambda: _epsilon_is_coarse(model, example),
    }
    return tests[rule]()


def _rewards_within(model: Model, most: Ratio | None) -> bool:
    rewards = [outcome.reward for _, law in model.cells() for outcome in law]
    slacks = rewards + [most - reward for reward in rewards if most is not None]
    return all(model.at_least("a reward keeps its limits", slack).holds() for slack in slacks)


def _total_is_bounded(argument: Argument, total: Any) -> bool:
    if total is None:
        return _rewards_within(argument.model, 1 / argument.model.horizon)
    return _rewards_within(argument.model, None) and all(one.holds() for one in argument.total_reward(total))


def _size_is_fixed(model: Model) -> bool:
    """The sizes use only names whose ranges are the same at every H and eps."""
    free: set[str] = set()
    for name, (low, _) in model.limits.items():
        free |= {name} if name not in ("H", "eps") and low.names <= free else set()
    sized = model.copies.names | model.leaves.names | ({"S", "A"} & model.limits.keys())
    for name, (_, inner) in reversed(model.roundings.items()):
        sized = sized - {name} | inner.names if name in sized else sized
    return sized <= free


def _epsilon_is_coarse(model: Model, example: Point) -> bool:
    """One eps, a thousandth of the example's upper limit or else the lower limit, is in every range."""
    (low, high), written = model.limits["eps"], model.construction.ranges["eps"].high
    if low.constant is None or high is None or written is None or not is_free_of_eps(model):
        return False
    fixed = max(evaluate(written, example) / 1000, low.constant)
    return model.limits["H"][1] is None and model.at_least("eps can stay fixed", high - fixed).holds()


def is_free_of_eps(model: Model) -> bool:
    """Whether the rest of the range is the same at every eps."""
    tied = {"eps"}
    for name, (_, inner) in model.roundings.items():
        tied |= {name} if inner.names & tied else set()
    sizes = [model.copies, model.leaves, *([] if model.needle.chosen is None else [model.stages[0].steps])]
    ends = [end for limits in model.limits.values() for end in limits if end is not None]
    return not any(value.names & tied for value in ends + sizes)
