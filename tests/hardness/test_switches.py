import numpy as np
import pytest

import lbsearch as lb


def try_then_harvest(horizon, switch, rate):
    """The one-switch chain, and the value of switching at t in closed form."""
    p, good, left = rate / horizon, 1 / horizon, horizon - switch - 0.5
    harvest = p * good * left / (1 + p * left)

    def value(t):
        stuck = np.exp(t * np.log1p(-p))
        return good * ((horizon - 1 / p) * (1 - stuck) + t * stuck) + stuck * harvest * (horizon - t)

    return lb.MDP([[[1 - p, p], [1, 0]], [[0, 1]] * 2], [[0, harvest], [good] * 2], horizon), value


@pytest.mark.parametrize("horizon", [100, 2**30])
def test_the_window_ends_where_the_closed_form_loses_epsilon(horizon):
    mdp, value = try_then_harvest(horizon, horizon // 2, 2)
    (switch,), complete = lb.switches(lb.solve(mdp, 1e-10), epsilon=0.01)
    assert (complete, switch.step, switch.state, switch.before, switch.after) == (True, horizon // 2, 0, 0, 1)
    assert switch.worth == pytest.approx(value(horizon // 2) - value(horizon))
    floor = value(horizon // 2) - 0.01
    assert value(switch.earliest - 1) < floor <= value(switch.earliest)
    assert value(switch.latest + 1) < floor <= value(switch.latest)


def test_the_waiting_window_is_the_hidden_one():
    (switch,), _ = lb.switches(lb.solve(lb.family("waiting", a=0.5).instance(128, 3)), epsilon=0.04)
    assert (switch.earliest, switch.latest, switch.worth) == (24, 31, pytest.approx(0.1))


def test_a_change_where_the_policy_never_is_or_among_ties_is_no_switch():
    assert lb.switches(lb.solve(lb.family("bandit").instance(100, 2))) == ([], True)
    # Action 1 seeks a state that pays later. At the last step both actions are worth nothing.
    seeking = lb.solve(lb.MDP([[[1, 0], [0.5, 0.5]], [[0, 1]] * 2], [[0, 0], [1, 1]], 5))
    assert len(seeking.policy.segments) == 2
    assert lb.switches(seeking) == ([], True)


def test_a_long_list_is_cut_and_says_so():
    stages = lb.MDP.concatenate(lb.MDP([[[1], [1]]], [rewards], 1) for rewards in ([1, 0], [0, 1]))
    found, complete = lb.switches(lb.solve(stages.arrange([0, 1] * 50, [1] * 100)))
    assert not complete
    assert [(s.earliest, s.step, s.latest, s.worth) for s in found] == [(t, t, t, 1) for t in range(1, 33)]
