import math

import pytest

import lbsearch as lb


def coins(p, q):
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


def test_two_bandits_differ_in_two_arms():
    family = lb.family("bandit", gap=0.1, arms=4)
    found = lb.contrast(lb.solve(family.instance(2**30, 0)), family.instance(2**30, 2))
    own, other = coins(0.6, 0.5), coins(0.5, 0.6)
    assert found.information == pytest.approx({"optimal": own, "uniform": (own + other) / 4, "best": other})
    assert (found.loss, found.revealing, found.differences) == (pytest.approx(0.1), 0, 2)
    assert [(place.state, place.action) for place in found.places] == [(0, 2), (0, 0)]


def test_uniform_play_seldom_waits_for_a_late_window():
    family = lb.family("waiting")
    late = lb.contrast(lb.solve(family.instance(64, 20)), family.instance(64, 0)).places[1]
    assert (late.first_step, late.last_step, late.action) == (20, 20, 1)
    assert late.visits == pytest.approx({"optimal": 1, "uniform": 2.0**-21, "best": 0})


def test_information_stays_exact_when_rates_are_of_order_one_over_the_horizon():
    own, rival = (lb.MDP([[[1 - c / 2**40, c / 2**40]], [[0, 1]]], [[0], [0]], 2**40) for c in (1, 2))
    poisson = (1 - math.log(2)) * -math.expm1(-1)  # the rates' divergence, times the mean wait
    assert lb.contrast(lb.solve(own), rival).information["best"] == pytest.approx(poisson, rel=1e-9)


def test_an_outcome_that_the_rival_cannot_give_reveals():
    plain = lb.MDP.from_outcomes([[[(1, 0, 1)], [(1, 0, 0)]]], 4)
    lucky = lb.MDP.from_outcomes([[[(1, 0, 1)], [(0.9, 0, 0), (0.1, 0, 1)]]], 4)
    found = lb.contrast(lb.solve(lucky), lb.MDP.concatenate([plain.with_horizon(1), lucky.with_horizon(3)]))
    assert found.information == {"optimal": 0, "uniform": math.inf, "best": math.inf}
    assert (found.revealing, found.places[0].last_step) == (pytest.approx(0.1), 0)
    assert lb.contrast(lb.solve(plain), lucky).information["best"] == pytest.approx(-4 * math.log(0.9))


def test_the_start_can_be_all_that_differs():
    mdp = lb.MDP([[[1, 0]], [[0, 1]]], [[0], [0]], 3, start=[0.5, 0.5])
    found = lb.contrast(lb.solve(mdp), mdp.with_start([0.2, 0.8]))
    assert (found.information["uniform"], found.places) == (pytest.approx(coins(0.5, 0.2)), [])
