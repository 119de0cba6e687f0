import numpy as np
import pytest

import lbsearch as lb
from lbsearch.plugin import fields
from reference import induction


def switch_steps(mdp):
    """Steps at which the best action in the bad state changes, and the actions, by plain induction."""
    values, best = np.zeros(2), []
    for _ in range(mdp.horizon):
        q = mdp.rewards + mdp.transitions @ values
        values = q.max(axis=1)
        best.insert(0, q[0].argmax())
    steps = np.flatnonzero(np.diff(best)) + 1
    return steps.tolist(), [best[step] for step in (0, *steps)]


def random_family(rng, **fixed):
    drawn = {}
    for name, domain in fields.ranges(lb.family("lazy-chain")).items():
        scale, back = (np.log, np.exp) if domain.log else (float, np.asarray)
        drawn[name] = back(rng.uniform(scale(domain.low), scale(domain.high), domain.length)).tolist()
    return lb.family("lazy-chain", **drawn | fixed)


def test_two_switches_match_the_step_by_step_recursion():
    odds = (1 / 0.99, 3 / 0.97, 1.0)  # p = 0.01 and 0.03
    family = lb.family("lazy-chain", switches=2, switch_times=(0.4, 0.7, 0.5), switch_probabilities=odds)
    mdp = family.instance(100, 0)
    assert mdp.rewards[0] == pytest.approx([0.005842967075, 0.004616642362, 0], abs=1e-12)
    assert induction([(100, mdp.transitions, mdp.rewards)])[0] == pytest.approx(0.6965205877, abs=1e-10)


@pytest.mark.parametrize("sparsity", [0, 0.9])
@pytest.mark.parametrize(
    ("given", "steps"),
    [
        ({"switches": 1}, [64]),
        ({}, [64, 128, 192]),
        ({"switches": 5}, [64, 96, 128, 160, 192]),
        ({"time_powers": (1, 0.5, 0.5), "probability_powers": (1.2, 1, 0.8)}, [64, 248, 252]),
        ({"time_powers": (0, 0, 0)}, [253, 254, 255]),
    ],
)
def test_switches_come_where_they_are_asked_for(given, steps, sparsity):
    mdp = lb.family("lazy-chain", sparsity=sparsity, **given).instance(256, 0)
    assert switch_steps(mdp) == (steps, list(range(len(steps), -1, -1)))


def test_switches_hold_at_a_long_horizon():
    horizon = 2**30
    solution = lb.solve(lb.family("lazy-chain", sparsity=0.5).instance(horizon, 0), tolerance=1e-10)
    for action, time in zip((3, 2, 1), (0.25, 0.5, 0.75), strict=True):
        near = [solution.policy.at(int((time + shift) * horizon))[0] for shift in (-1e-4, 1e-4)]
        assert near == [action, action - 1]


def test_every_random_draw_is_feasible_and_keeps_the_rules():
    rng = np.random.default_rng(0)
    for _ in range(40):
        family = random_family(rng, switches=int(rng.integers(1, 7)))
        for horizon in (8, 256, 2**30):
            mdp = family.instance(horizon, int(rng.integers(family.size(horizon))))
            assert mdp.table.reward.min() >= 0
            assert lb.largest_total(mdp) <= 1 + 1e-9
            assert np.array_equal(mdp.table.reward, family.instance(horizon, 0).table.reward)


def test_bad_sizes_are_refused():
    with pytest.raises(lb.InputError, match="switches is 0"):
        lb.family("lazy-chain", switches=0)
    with pytest.raises(lb.Infeasible, match="exceed the number of switches"):
        lb.family("lazy-chain").instance(3, 0)
