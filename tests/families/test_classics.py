"""Each classic construction against its closed form."""

from itertools import combinations

import numpy as np
import pytest

import lbsearch as lb

CLASSICS = (
    "bandit",
    "dann-brunskill",
    "jaksch-ortner-auer",
    "waiting-tree",
    "exponential-tree",
    "combination-lock",
    "deep-sea",
    "river-swim",
)


def optimum(mdp):
    return lb.solve(mdp, tolerance=1e-11).value


def uniform_value(mdp):
    return lb.evaluate(mdp, lb.Policy.stationary(np.full((mdp.states, mdp.actions), 1 / mdp.actions)))


@pytest.mark.parametrize("name", CLASSICS)
def test_instances_share_their_shape_and_keep_the_reward_scale(name):
    family = lb.family(name)
    for horizon in (*family.horizons, *(family.held_out or ())):
        first, last = (family.instance(horizon, index) for index in (0, family.size(horizon) - 1))
        assert (first.states, first.actions, first.horizon) == (last.states, last.actions, horizon)
        assert first.phases == last.phases == tuple(family.phases(horizon))
        assert last.table.reward.min() >= 0
        assert lb.largest_total(last) <= 1 + 1e-9


@pytest.mark.parametrize("name", [*CLASSICS, "lazy-chain"])
def test_no_instances_optimal_policy_serves_them_all(name):
    family = lb.family(name)
    horizon = family.horizons[0]
    instances = [family.instance(horizon, index) for index in range(family.size(horizon))]
    solutions = [lb.solve(mdp) for mdp in instances]
    for guess in solutions:
        gaps = [truth.value - lb.evaluate(truth.mdp, guess.policy) for truth in solutions]
        assert sum(gap > family.epsilon for gap in gaps) > 0.1 * len(gaps)  # more than the default delta


@pytest.mark.parametrize("horizon", [3, 2**30])
def test_bandits(horizon):
    assert optimum(lb.family("bandit", gap=0.2).instance(horizon, 2)) == pytest.approx(0.7)
    family = lb.family("dann-brunskill", bandits=3, actions=4, margin=4, epsilon=0.02)
    mdp = family.instance(horizon, 0 + 4 * 3 + 16 * 1)  # the first bandit has no hidden action
    assert (family.size(horizon), mdp.states, mdp.actions) == (64, 6, 4)
    assert optimum(mdp) == pytest.approx(0.5 + (0.04 + 0.08 + 0.08) / 3)
    assert lb.evaluate(mdp, lb.Policy.stationary([0] * 6)) == pytest.approx(0.54)


@pytest.mark.parametrize("horizon", [16, 1000, 2**30])
def test_jaksch_ortner_auer(horizon):
    mdp = lb.family("jaksch-ortner-auer", rate=3, margin=10, actions=5).instance(horizon, 3)
    d, x = 3 / horizon, 1.5 / horizon
    transient = -np.expm1(horizon * np.log1p(-2 * d - x)) / (2 * d + x)
    assert optimum(mdp) == pytest.approx((d + x) / (2 * d + x) * (1 - transient / horizon), abs=1e-9)


@pytest.mark.parametrize(("depth", "actions", "horizon"), [(1, 2, 3), (1, 3, 10), (2, 2, 12), (3, 2, 10)])
def test_waiting_tree_has_one_good_plan_for_each_instance(depth, actions, horizon):
    family = lb.family("waiting-tree", depth=depth, actions=actions, margin=3, epsilon=0.04)
    assert family.size(horizon) == horizon // 3 * actions**depth
    solutions = [lb.solve(family.instance(horizon, index)) for index in range(family.size(horizon))]
    assert solutions[0].mdp.states == 3 + (actions**depth - 1) // (actions - 1)
    assert [solution.value for solution in solutions] == pytest.approx([0.62] * len(solutions))
    for one, other in combinations(solutions, 2):
        assert lb.evaluate(one.mdp, other.policy) == pytest.approx(0.5)


@pytest.mark.parametrize(("form", "plain", "bump"), [("noisy", 0.5, 0.2), ("needle", 0, 1)])
def test_exponential_tree(form, plain, bump):
    family = lb.family("exponential-tree", form=form, actions=3)
    for index in (0, 40, 80):
        mdp = family.instance(4, index)
        assert (family.size(4), mdp.states) == (81, 41)
        assert (optimum(mdp), uniform_value(mdp)) == pytest.approx((plain + bump, plain + bump / 81))


def test_combination_lock():
    sink = lb.family("combination-lock", length=4, actions=3).instance(2**30, 50)
    assert (optimum(sink), uniform_value(sink)) == pytest.approx((1, 3**-4))
    # Of the 2^8 sequences of 8 tosses, 48 have a run of 4 heads.
    reset = lb.family("combination-lock", length=4, form="reset").instance(8, 5)
    assert (optimum(reset), uniform_value(reset)) == pytest.approx((1, 48 / 256))
    tied = lb.family("combination-lock", share=1.0)
    assert tied.size(100) == 2**100 and max(tied.held_out) < 100
    assert optimum(tied.instance(100, 2**100 - 12345)) == 1


def test_deep_sea():
    mdp = lb.family("deep-sea").instance(10, 0b1011001110)
    assert (mdp.states, optimum(mdp)) == (56, 1)
    assert uniform_value(mdp) == pytest.approx(2**-10 + 0.01 / 2)


def test_river_swim():
    family = lb.family("river-swim")
    assert lb.evaluate(family.instance(20, 0), lb.Policy.stationary([0] * 6)) == pytest.approx(0.005)
    weights = np.cumprod([1, 0.6 / 0.05, 7, 7, 7, 0.35 / 0.4])  # detailed balance, always going right
    for index in (0, 37):
        value = lb.solve(family.instance(2**30, index)).value
        assert value == pytest.approx(weights[-1] / weights.sum(), abs=2e-6)  # solve's tolerance is 1e-6


@pytest.mark.parametrize(
    ("name", "given", "horizon", "message"),
    [
        ("dann-brunskill", {"bandits": 0}, 8, "bandits is 0"),
        ("dann-brunskill", {"epsilon": 0.2}, 8, "at most 1/2"),
        ("dann-brunskill", {}, 2, "a step in which to pay"),
        ("jaksch-ortner-auer", {"rate": 8}, 8, "exceeds 1"),
        ("waiting-tree", {}, 5, "3 x depth"),
        ("waiting-tree", {}, 2**30, "2\\^24 outcomes"),
        ("exponential-tree", {}, 2**30, "2\\^20 paths"),
        ("combination-lock", {}, 5, "no longer than the horizon"),
        ("combination-lock", {"share": 2}, 8, "share is 2"),
        ("deep-sea", {}, 2**30, "at most 1024"),
        ("river-swim", {"states": 1}, 8, "states is 1"),
    ],
)
def test_what_cannot_be_built_is_refused(name, given, horizon, message):
    with pytest.raises(lb.InputError, match=message):
        lb.family(name, **given).instance(horizon, 0)
