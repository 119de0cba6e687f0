import numpy as np
import pytest

import lbsearch as lb
from lbsearch import learning


def test_watched_episodes_give_back_their_policies_however_they_were_played():
    env = lb.Environment(lb.family("one-switch").instance(8, 0))
    switching, mixed = lb.Policy.piecewise([(3, [0, 1]), (5, [1, 0])]), np.array([[0.25, 0.75], [1, 0]])
    env.watch([12, 0, 9, 9, 10, 11, 99])
    env.rollout(switching, 10)
    learning.begin_episode(env.arena)
    env.trajectories(lb.Policy.stationary(mixed))
    plan = lb.Policy.piecewise([(8, [1, 1])]).plan
    learning.play(env.arena, plan, 5)
    plan.actions[:] = 0  # a learner may reuse its arrays
    found = [[(length, rule.tolist()) for length, rule in policy.segments] for policy in env.watched()]
    assert found == [[(3, [0, 1]), (5, [1, 0])]] * 3 + [[(8, mixed.tolist())], [(8, [1, 1])]]
    env.watch([])
    assert env.watched() == []
    with pytest.raises(lb.InputError, match="a watched episode is 3, but must be at least 17"):
        env.watch([3])
