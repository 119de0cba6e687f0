import numpy as np
import pytest

import lbsearch as lb
from lbsearch.engine.draws import stream
from lbsearch.env.relabel import draw_labels, relabel
from reference import random_arrays


@pytest.fixture
def mdp():
    rng = np.random.default_rng(0)
    return lb.MDP.concatenate(
        lb.MDP(*random_arrays(rng, "fast", 4, 3, 9), n, [0.4, 0, 0.5, 0.1]) for n in (4, 5)
    )


def test_every_way_of_playing_is_metered_and_tallied(mdp):
    env, policy = lb.Environment(mdp), lb.Policy.stationary([0, 1, 2, 0])
    assert env.rollout(policy, 7).counts.sum(axis=(1, 2, 3)).tolist() == [28, 35]
    paths = env.trajectories(policy, 3)
    assert (paths.actions == np.array([0, 1, 2, 0])[paths.states[:, :-1]]).all()
    gym = env.to_gymnasium()
    gym.reset()
    assert [gym.step(0)[2] for _ in range(9)] == [False] * 8 + [True]
    assert (env.episodes, env.tally().visits.sum(), env.tally().starts.sum()) == (11, 99, 11)


def test_the_gymnasium_view_can_show_the_step():
    swap = lb.MDP([[[0, 1]], [[1, 0]]], [[0], [0]], 3)
    gym = lb.Environment(swap).to_gymnasium(observe_step=True)
    seen = [gym.reset()[0], *(gym.step(0)[0] for _ in range(3))]
    assert seen == [(0, 0), (1, 1), (0, 2), (1, 3)] and all(map(gym.observation_space.contains, seen))


def test_no_public_attribute_tells_the_instances_apart():
    told = []

    class Spy(lb.Learner):
        def run(self, env, rng):
            public = {name: getattr(env, name, None) for name in dir(env) if name[0] != "_"}
            assert not [name for name in dir(public.pop("arena")) if name[0] != "_"]
            told.append(repr({name: value for name, value in public.items() if not callable(value)}))
            with pytest.raises(lb.InputError, match="needs"):
                _ = env.candidates
            yield lb.Policy.stationary([0] * env.states)

    with pytest.raises(lb.PluginError, match="without playing"):
        lb.measure("one-switch", [64], learners=[Spy()], replicates=40, workers=0)
    assert len(told) > 4 and len(set(told)) == 1


def test_relabelling_renames_states_and_actions_in_every_phase(mdp):
    labels = draw_labels(stream(3), 4, 3)
    renamed = lb.MDP.from_table(relabel(mdp.table, labels))
    assert (renamed.start[labels.state] == mdp.start).all()
    for old, new in ((mdp.phase(i), renamed.phase(i)) for i in range(2)):
        assert (
            new.transitions[labels.state[:, None], labels.action][..., labels.state] == old.transitions
        ).all()
        assert (new.rewards[labels.state[:, None], labels.action] == old.rewards).all()
        assert new.entries()[3].tolist() == [0, 1, 2, 3] * 12  # the order gives nothing away


def test_every_relabelling_is_as_likely():
    rng = stream(0)
    drawn = [tuple(draw_labels(rng, 3, 1).state) for _ in range(6000)]
    assert all(abs(drawn.count(names) - 1000) < 4 * 29 for names in set(drawn)) and len(set(drawn)) == 6
