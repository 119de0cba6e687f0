"""All the measures of one instance. One that is undefined or past its limit stops no other."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lbsearch.engine.evaluation import evaluate
from lbsearch.engine.planning import Solution, solve
from lbsearch.errors import InputError, TooLarge, Undefined
from lbsearch.limits import MAX_PASS_WORK, MAX_RIVALS
from lbsearch.mdp.model import MDP
from lbsearch.measurement.audit import RULES, Facts, broken_rules
from lbsearch.measurement.hardness.diameter import diameter
from lbsearch.measurement.hardness.findings import AtStep, Cell, Inspection, Rival
from lbsearch.measurement.hardness.gaps import gaps, next_value_variance
from lbsearch.measurement.hardness.lookahead import Lookahead
from lbsearch.measurement.hardness.occupancy import occupancy, pass_work, state_laws
from lbsearch.measurement.hardness.rivals import contrast, uniform_policy
from lbsearch.measurement.hardness.switches import switches
from lbsearch.measurement.problem import Problem
from lbsearch.plugin import fields

LISTED_CELLS = 32
SHARP = 1e-10  # the relative tolerance that puts a switch on its exact step at H = 2^30
BRIDGE = ("bridge_bound", "bridge_samples")
AT_MIN_K = ("min_k", "k_gap", "greedy_loss")
OTHER_LOOKAHEAD = ("min_gap", "planning_window", "stochastic_effective_horizon")
INFINITE = {
    "diameter": "infinite: some state cannot be reached from another",
    "min_gap": "infinite: every action is optimal",
    "k_gap": "infinite: all actions tie wherever greedy play goes",
}


class Notes(dict[str, Any]):
    """Measures by name, and why those that are missing are."""

    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}

    @contextmanager
    def attempt(self, *names: str) -> Iterator[None]:
        try:
            yield
        except (TooLarge, Undefined) as error:
            self.reasons |= {name: str(error) for name in names if name not in self}


def survey(problem: Problem, index: int, steps: Sequence[int], tolerance: float) -> Inspection:
    """Measure one of a problem's instances. Gaps and variances are taken at `steps`."""
    mdp, epsilon, notes = problem.instance(index), problem.point.epsilon, Notes()
    solution = _sharp_solution(mdp)
    with notes.attempt("random_value"):
        notes["random_value"] = evaluate(mdp, uniform_policy(mdp))
    with notes.attempt("largest_total", "assumptions", "broken"):
        notes.update(_audit(problem, mdp))
    with notes.attempt("switch_times", "switches", "switches_complete"):
        notes["switches"], notes["switches_complete"] = switches(solution, epsilon)
        notes["switch_times"] = sorted({switch.step for switch in notes["switches"]})
    with notes.attempt("steps", "occupancy"):
        notes.update(_at_steps(solution, steps))
    with notes.attempt("diameter"):
        notes["diameter"] = diameter(mdp)
    with notes.attempt(*AT_MIN_K, *OTHER_LOOKAHEAD, *BRIDGE, "effective_horizon"):
        _look_ahead(Lookahead(mdp, tolerance), notes)
    with notes.attempt("rivals"):
        notes["rivals"] = _rivals(problem, index, solution)
    return Inspection(
        family=fields.full_name(problem.family),
        parameters=fields.values(problem.family),
        horizon=mdp.horizon,
        instance=index,
        instances=problem.size,
        epsilon=epsilon,
        states=mdp.states,
        actions=mdp.actions,
        phases=len(mdp.phases),
        value=solution.value,
        value_error=solution.error,
        reasons=notes.reasons | {name: why for name, why in INFINITE.items() if notes.get(name) == math.inf},
        **notes,
    )


def _sharp_solution(mdp: MDP) -> Solution:
    solution = solve(mdp)
    if solution.error > (tolerance := SHARP * abs(solution.values()).max()):
        with suppress(TooLarge):
            return solve(mdp, tolerance)
    return solution


def _audit(problem: Problem, mdp: MDP) -> dict[str, Any]:
    facts = Facts.of([mdp], problem.point.epsilon)
    sizes = {mdp.horizon: facts}  # one horizon cannot show that S or A grows
    for horizon in sorted(problem.family.horizons)[:2]:
        with suppress(InputError):
            other = Problem(replace(problem.point, horizon=horizon))
            sizes[horizon] = replace(facts, states=other.states, actions=other.actions)
    broken = broken_rules([sizes[horizon] for horizon in sorted(sizes)])
    assumptions = {rule: rule not in broken for rule in RULES}
    return {"largest_total": facts.largest_total, "assumptions": assumptions, "broken": broken}


def _at_steps(solution: Solution, steps: Sequence[int]) -> dict[str, Any]:
    mdp = solution.mdp
    optimal, uniform = (occupancy(mdp, policy)[0] for policy in (solution.policy, uniform_policy(mdp)))
    visits = (optimal + uniform).ravel()
    busiest = np.sort(np.argsort(-visits, kind="stable")[: min(LISTED_CELLS, np.count_nonzero(visits))])
    extremes, listed = [], np.empty((busiest.size, 2, len(steps)))
    for i, law in enumerate(state_laws(mdp, solution.policy, steps)):
        gap, variance = gaps(solution, steps[i]), next_value_variance(solution, steps[i])
        listed[:, 0, i], listed[:, 1, i] = gap.flat[busiest], variance.flat[busiest]
        gap, variance = gap[law > 0], variance[law > 0]
        least = gap.min(where=gap > 0, initial=math.inf)
        extremes.append(AtStep(step=steps[i], min_gap=least, max_gap=gap.max(), max_variance=variance.max()))
    cells = [
        Cell(
            state=s, action=a, optimal_visits=optimal[s, a], uniform_visits=uniform[s, a], gaps=g, variances=v
        )
        for s, a, (g, v) in zip(*np.divmod(busiest, mdp.actions), listed.tolist(), strict=True)
    ]
    return {"steps": extremes, "occupancy": cells}


def _look_ahead(lookahead: Lookahead, notes: Notes) -> None:
    with notes.attempt(*AT_MIN_K):
        notes["min_k"], _, notes["k_gap"], notes["greedy_loss"] = lookahead.greedy(lookahead.min_k)
    for name in (*OTHER_LOOKAHEAD, *BRIDGE, "effective_horizon"):
        with notes.attempt(name):
            notes[name] = getattr(lookahead, name)


def _rivals(problem: Problem, index: int, solution: Solution) -> list[Rival]:
    """The neighbours, which are often the most alike, and then instances spread over the family."""
    if problem.size == 1:
        raise Undefined("there is only one instance")
    mdp = solution.mdp
    work = 16 * pass_work(mdp, uniform_policy(mdp).plan_for(mdp.table)) + 2000 * mdp.table.reward.size
    others = [i for i in dict.fromkeys([index + 1, index - 1, *problem.probes]) if i != index]
    chosen = [i for i in others if 0 <= i < problem.size][: int(np.clip(MAX_PASS_WORK / work, 1, MAX_RIVALS))]
    rivals = [Rival(instance=i, **vars(contrast(solution, problem.instance(i)))) for i in chosen]
    epsilon = problem.point.epsilon
    return sorted(rivals, key=lambda r: (r.loss <= epsilon, r.revealing, r.information["best"], r.instance))
