"""Each transform against brute force, on a stage-dependent family whose rewards depend on the outcome."""

import os
from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest

import lbsearch as lb
from lbsearch_families.lazy import Lazy
from lbsearch_families.macro import Macro
from lbsearch_families.shaping import Shaping
from lbsearch_families.sticky import Sticky

STATES, ACTIONS = 3, 2
TRANSFORMS = ("sticky", "lazy", "macro", "shaping", "unnormalised")


@dataclass(frozen=True)
class Rough(lb.Family):
    count: int = 2

    def size(self, horizon):
        return self.count

    def phases(self, horizon):
        return (1, 1, 2, horizon - 4)

    def instance(self, horizon, index):
        rng = np.random.default_rng(index)

        def row():
            rewards = rng.choice([-0.3, 0.1, 0.2, 0.7], 2)
            return list(zip(rng.dirichlet([1, 1]), rng.integers(STATES, size=2), rewards, strict=True))

        return lb.MDP.concatenate(
            lb.MDP.from_outcomes([[row(), row()] for _ in range(STATES)], length, start=[0.3, 0.7, 0])
            for length in (2, 2, horizon - 4)  # fewer cuts than the family declares
        )


@dataclass(frozen=True)
class Single(lb.Family):
    mdp: lb.MDP

    def size(self, horizon):
        return 1

    def instance(self, horizon, index):
        return self.mdp


def outcomes(mdp, step, state, action):
    phase = mdp.phase(int(np.searchsorted(np.cumsum(mdp.phases), step, "right")))
    return [(p, t, r) for s, a, p, t, r in zip(*phase.entries(), strict=True) if (s, a) == (state, action)]


def return_law(mdp, plan, stick=0.0):
    """The law of the total reward of a sequence of actions, by following every path."""
    paths = {(state, None, 0.0): p for state, p in enumerate(mdp.start) if p}
    for step, chosen in enumerate(plan):
        earlier, paths = paths, defaultdict(float)
        for (state, last, total), weight in earlier.items():
            choices = [(1 - stick, chosen), (stick, last)] if stick and step else [(1, chosen)]
            for chance, action in choices:
                for p, target, reward in outcomes(mdp, step, state, action):
                    paths[target, action, round(total + reward, 12)] += weight * chance * p
    law = defaultdict(float)
    for (_, _, total), weight in paths.items():
        law[round(total, 9)] += weight
    return dict(law)


def random_policy(mdp, seed):
    return lb.Policy.table(
        np.random.default_rng(seed).dirichlet([1] * mdp.actions, (mdp.horizon, mdp.states))
    )


@pytest.mark.parametrize("count", [1, 2])
def test_sticky_matches_a_walk_that_remembers_its_last_action(count):
    base, sticky = Rough(count).instance(5, 0), Sticky(0.3, base=Rough(count)).instance(5, 0)
    assert sticky.states == 9 if count > 1 else sticky.states < 9
    for plan in ([0, 1, 1, 0, 1], [1, 0, 0, 0, 0]):
        assert return_law(sticky, plan) == pytest.approx(return_law(base, plan, stick=0.3))


@pytest.mark.parametrize(
    ("table", "horizon", "states", "value"),
    [("freeway_10_fs30", 10, 322, 0.0318094889), ("maze_easy_l0_30_fs1", 30, 1229, 5.5408607728)],
)
def test_sticky_matches_bridge(table, horizon, states, value):
    if not (folder := os.environ.get("LBSEARCH_BRIDGE_DATA")):
        pytest.skip("LBSEARCH_BRIDGE_DATA does not name a folder of BRIDGE tables")
    mdp = Sticky(base=Single(lb.read(Path(folder) / f"{table}.npz", horizon=horizon))).instance(horizon, 0)
    uniform = lb.Policy.stationary(np.full((mdp.states, mdp.actions), 1 / mdp.actions))
    assert mdp.states == states
    assert lb.evaluate(mdp, uniform) == pytest.approx(value, abs=1e-10)


@pytest.mark.parametrize(("repeat", "phases"), [(1, [1, 1, 2, 2]), (2, [1, 1, 1]), (3, [1, 1])])
def test_macro_has_the_law_of_the_repeated_actions(repeat, phases):
    family = Macro(repeat, base=Rough())
    base, macro = Rough().instance(6, 1), family.instance(6 // repeat, 1)
    assert family.phases(6 // repeat) == phases
    for plan in list(product(range(ACTIONS), repeat=macro.horizon))[::3][:4]:
        assert return_law(macro, plan) == pytest.approx(return_law(base, np.repeat(plan, repeat)))


def test_macro_merges_equal_sums_at_a_long_horizon():
    base = lb.family("jaksch-ortner-auer").instance(100 * 2**24, 1)
    macro = lb.family("jaksch-ortner-auer+macro", **{"macro.repeat": 100}).instance(2**24, 1)
    assert np.diff(macro.table.offsets).max() <= 2 * 100  # the end state, and the steps spent in the good one
    policy = lb.Policy.stationary([1, 1])
    assert lb.evaluate(macro, policy) == pytest.approx(lb.evaluate(base, policy), abs=1e-10)


def test_lazy_slows_each_phase():
    base, family = Rough().instance(5, 1), Lazy(3, base=Rough())
    lazy = family.instance(17, 1)
    assert list(lazy.phases) == family.phases(17) == [3, 3, 7, 4]
    scales = []
    for phase, (base_phase, rate) in enumerate([(0, 1 / 3), (0, 1 / 3), (1, 2 / 7), (2, 1 / 4)]):
        slow, fast = lazy.phase(phase), base.phase(base_phase)
        stay = np.eye(STATES)[:, None, :]
        assert slow.transitions == pytest.approx(rate * fast.transitions + (1 - rate) * stay)
        scales += (slow.rewards / (rate * fast.rewards)).ravel().tolist()
    assert scales == pytest.approx([scales[0]] * len(scales)) and 0.5 <= scales[0] <= 1 + 1e-12


def test_lazy_spreads_sure_rewards_and_keeps_one_off_rewards_whole():
    rows = [[[(0.5, 0, 0.01), (0.5, 1, 0.41)]], [[(1, 2, 0.3)]], [[(1, 2, 0.01)]]]
    lazy = Lazy(2, base=Single(lb.MDP.from_outcomes(rows, 10))).instance(20, 0)
    trim = (0.41 + 0.3 + 8 * 0.01) / (0.405 + 0.3 + 18 * 0.005)
    expected = [[(0.75, 0, 0.005), (0.25, 1, 0.405)], [(0.5, 1, 0), (0.5, 2, 0.3)], [(1, 2, 0.005)]]
    for state, row in enumerate(expected):
        assert np.array(outcomes(lazy, 0, state, 0)) == pytest.approx(np.array(row) * [1, 1, trim])


@pytest.mark.parametrize(
    "name",
    ["bandit", "dann-brunskill", "one-switch", "lazy-chain", "waiting", "combination-lock", "deep-sea"],
)
def test_lazy_keeps_the_reward_scale(name):
    family = lb.family(f"{name}+lazy", **{"lazy.factor": 1000})
    mdp = family.instance(family.horizons[0] + 7, 1)
    assert mdp.table.reward.min() >= 0 and lb.largest_total(mdp) <= 1 + 1e-9


@pytest.mark.parametrize("potential", ["optimal", "random"])
def test_shaping_changes_rewards_but_no_value(potential):
    base, shaped = Rough().instance(7, 1), Shaping(1.5, potential, base=Rough()).instance(7, 1)
    assert shaped.phases == (1, 1, 2, 2, 1)
    assert abs(shaped.phase(0).rewards - base.phase(0).rewards).max() > 0.01
    for policy in (random_policy(base, 0), lb.solve(base).policy, lb.solve(shaped).policy):
        assert lb.evaluate(shaped, policy) == pytest.approx(lb.evaluate(base, policy))


def test_shaping_pays_the_change_in_optimal_value():
    shaped = lb.family("bandit+shaping").instance(101, 0)  # values 0.6, 1.01 and 0
    assert np.array(outcomes(shaped, 0, 0, 1)) == pytest.approx(np.array([(0.5, 1, 0.41), (0.5, 2, -0.6)]))
    assert return_law(shaped, [0] * 101) == pytest.approx({1: 0.6, 0: 0.4})


def test_unnormalised_scales_rewards_and_shrinks_the_gap_that_follows_epsilon():
    assert lb.solve(lb.family("bandit+unnormalised").instance(100, 0)).value == pytest.approx(60)
    family = lb.family("dann-brunskill+lazy+unnormalised", bandits=1, epsilon=0.02, **{"lazy.factor": 1})
    assert family.epsilon == 0.02
    assert lb.solve(family.instance(100, 1), 1e-9).value == pytest.approx(50 + 5 * 0.02)
    root = lb.family("waiting+unnormalised", **{"unnormalised.power": 0.5}).instance(16, 3)
    assert return_law(root, [1] * 16) == pytest.approx({4: 0.5, 0: 0.5})


@pytest.mark.parametrize("name", ["one-switch", "waiting-tree"])
def test_any_two_transforms_compose(name):
    for first, second in permutations(TRANSFORMS, 2):
        family = lb.family(f"{name}+{first}+{second}")
        horizon = family.horizons[1]
        one, other = (family.instance(horizon, index) for index in (0, family.size(horizon) - 1))
        assert (one.states, one.actions, one.horizon) == (other.states, other.actions, horizon)
        assert one.phases == other.phases == tuple(family.phases(horizon))


def test_macro_actions_shorten_a_lock_whose_right_action_is_always_the_same():
    family = lb.family("combination-lock+macro", scrambled=False, length=6, **{"macro.repeat": 3})
    mdp = family.instance(4, 0)
    assert family.size(4) == 1
    assert lb.evaluate(mdp, lb.Policy.stationary(np.full((7, 2), 0.5))) == pytest.approx(2**-2)


def test_default_horizons_follow_the_fields_that_are_set():
    result = lb.measure(
        "combination-lock+lazy",
        parameters={"share": 0.1, "lazy.factor": 2},
        learners=["optimistic"],
        replicates=10,
        workers=1,
    )
    assert [at.horizon for at in result.horizons] == [8, 16, 32, 64, 96, 128]


def test_lazier_time_leaves_the_sample_complexity_unchanged():
    """Each 95% interval must overlap the base's. They span less than a factor of 2, while growth even as the
    fourth root of the factor would multiply N by more than 5."""

    def measured(name, horizon, **parameters):
        options = {"learners": ["posterior-sampling"], "replicates": 512, "seed": 0, "workers": 1}
        return lb.measure(name, [horizon], parameters=parameters, **options).horizons[0]

    base = measured("jaksch-ortner-auer", 256)
    for factor in (32, 1024):
        lazy = measured("jaksch-ortner-auer+lazy", 256 * factor, **{"lazy.factor": factor})
        assert lazy.low <= base.high and base.low <= lazy.high
        assert max(lazy.high / lazy.low, base.high / base.low) < 2
