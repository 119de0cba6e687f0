"""Planning in a learner's model, and how long to keep a plan."""

import math

from lbsearch.engine import kernel
from lbsearch.engine.induction import induct
from lbsearch.env.arena import Arena, spent, tally
from lbsearch.learning.models import empirical_model
from lbsearch.learning.policies import new_plan
from lbsearch.mdp import Plan, Table


@kernel
def plan(arena: Arena, model: Table) -> Plan:
    """A plan for the environment that is near optimal in `model`, at a cost logarithmic in H.

    The model may have extra states after the real ones, and a block of variants in place of each action.
    """
    found, _, error = induct(model, arena.epsilon / 8, 0.0, False)
    if error == math.inf:
        raise ValueError("the learner's model has too many states to plan in at this horizon")
    result, variants = new_plan(found.ends, arena.states), model.actions // arena.actions
    for segment in range(found.ends.size):
        for s in range(arena.states):
            result.actions[segment, s] = found.actions[segment, s] // variants
    return result


@kernel
def recommend(arena: Arena) -> Plan:
    """The plan that is best in the empirical model of all that has been seen."""
    return plan(arena, empirical_model(tally(arena), arena.reward_floor))


@kernel
def batch_size(arena: Arena, until: int, pace: float) -> int:
    """How many episodes to give the next plan, without passing the budget `until`.

    While the budget grows e-fold, about `pace` plans are played for every four cells of the model. So each
    phase can be probed, and the schedule does not set the sample complexity.
    """
    plans = pace * (6 + arena.ends.size * arena.states * arena.actions / 4)
    left = until - spent(arena)
    return -(-left // max(round(left / (1 + spent(arena) / plans)), 1))  # even batches, with no stub
