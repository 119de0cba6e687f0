import math

import numpy as np
import pytest

import lbsearch as lb


@pytest.mark.parametrize("horizon", [4, 2**30])
def test_lattimore_hutter_has_its_closed_form_values(horizon):
    gamma, odds = 1 - 1 / horizon, 0.5 + 16 * 0.05 / horizon
    solution = lb.solve(lb.family("lattimore-hutter").instance(horizon, 1), discount=gamma)
    choosing = 2 * gamma * odds * horizon / (4 - gamma**2)
    assert solution.values()[:2] == pytest.approx([gamma * choosing / 2, choosing], rel=1e-13)
    assert solution.policy.at(0)[1] == 1


@pytest.mark.parametrize("horizon", [16, 2**20])
def test_azar_munos_kappen_has_two_values_just_over_two_epsilon_apart(horizon):
    gamma = 1 - 1 / horizon
    q = lb.solve(lb.family("azar-munos-kappen").instance(horizon, 0b10), discount=gamma).q()[0]
    assert q[0] == pytest.approx(0.75 * gamma * horizon, rel=1e-13)  # gamma / (1 - gamma p)
    assert 0.2 < q[1] - q[0] < 0.2 * (1 + 1 / horizon)


def test_the_average_chain_has_diameter_h_and_the_paper_s_gap():
    mdp = lb.filled(lb.family("average-chain", margin=0.2), budget=10**9).instance(1000, 0)
    swap, extra = 1e-3, math.sqrt(2 * 1e-3 / 10**9) / 5
    assert lb.diameter(mdp) == pytest.approx(1000)
    assert lb.solve(mdp, average=True).value == pytest.approx((swap + extra) / (2 * swap + extra), rel=1e-13)


def test_the_drifting_chain_is_best_played_by_its_hidden_actions():
    solution = lb.solve(lb.family("drifting-chain").instance(8, 0b01101001))
    assert [solution.policy.at(step)[0] for step in range(7)] == [1, 0, 0, 1, 0, 1, 1]
    assert solution.value == pytest.approx(
        lb.solve(
            lb.filled(lb.family("jaksch-ortner-auer", rate=1, margin=40), epsilon=0.005).instance(8, 0)
        ).value
    )


@pytest.mark.parametrize("copies", [1, 5])
def test_the_linear_chain_keeps_the_value_of_the_plain_one(copies):
    mdp = lb.family("linear-one-switch", copies=copies).instance(2**20, 2)
    plain = lb.family("one-switch").instance(2**20, 2)
    assert mdp.states == 2 * copies and lb.solve(mdp).value == pytest.approx(lb.solve(plain).value, abs=1e-6)


@pytest.mark.parametrize("name", ["linear-one-switch", "simplex"])
def test_moves_and_rewards_are_linear_in_the_features(name):
    family = lb.family(name)
    mdp, features = family.instance(32, 1), family.features(32).reshape(-1, 3)
    targets = np.dstack([mdp.transitions, mdp.rewards]).reshape(len(features), -1)
    assert features @ np.linalg.lstsq(features, targets)[0] == pytest.approx(targets, abs=1e-14)
    assert (
        features.min() >= 0
        and features.sum(axis=1) == pytest.approx(1)
        and lb.largest_total(mdp) <= 1 + 1e-12
    )
