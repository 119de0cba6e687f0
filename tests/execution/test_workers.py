import os
import threading
import time
from dataclasses import dataclass

import pytest

import lbsearch as lb
import toys
from lbsearch.execution.tasks import open_tasks

TINY = {"horizons": [4], "replicates": 10, "parameters": {"gap": 0.75}, "plugins": toys.__file__}


@pytest.mark.parametrize(
    ("fault", "workers", "words"),
    [
        ("raises", 1, r"raised KeyError: 'oops' \(toys.py, line \d+\)"),
        ("never-samples", 0, "without playing"),
        ("guesses", 0, "wrong answers without playing"),
        ("exits", 1, r"ended its worker process \(exit status 3\)"),
        ("crashes", 2, r"ended its worker process \(Killed"),
        ("loops", 1, "was stopped after 1 s"),
        ("holds-the-interpreter", 1, "was stopped after 1 s"),
    ],
)
def test_a_faulty_learner_is_named_with_the_parameters(fault, workers, words):
    patience = 1 if "stopped" in words else None
    with pytest.raises(lb.PluginError, match=words) as caught:
        lb.measure("coins", learners=[f"faulty:fault={fault}"], workers=workers, patience=patience, **TINY)
    assert str(caught.value).startswith(f"learner faulty(fault='{fault}') on coins(gap=0.75, ")
    assert "at H = 4" in str(caught.value)


def test_a_learner_that_never_yields_is_stopped_long_before_a_huge_budget():
    learners = ["taster", "faulty:fault=never-yields"]
    with pytest.raises(lb.PluginError, match=r"^learner faulty.*no first recommendation"):
        lb.measure("coins", learners=learners, workers=1, patience=2, max_episodes=1e15, **TINY)


def test_a_slow_learner_that_keeps_playing_is_not_stopped(capfd):
    @dataclass(frozen=True)
    class Slow(toys.Taster):
        def run(self, env, rng):
            yield (policy := lb.Policy.stationary([0, 0]))
            if not os.environ.get("WAS_SLOW"):
                os.environ["WAS_SLOW"] = "yes"
                print("dawdling")
                for _ in range(40):
                    env.rollout(policy)
                    time.sleep(0.1)
            yield from super().run(env, rng)

    result = lb.measure("coins", learners=[Slow], workers=1, patience=3, **TINY)
    assert not result.horizons[0].censored
    printed = capfd.readouterr()
    assert "dawdling" in printed.err and not printed.out


def test_a_task_whose_worker_dies_once_is_run_again(tmp_path):
    def dies_once(learner):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return os.environ["OPENBLAS_NUM_THREADS"]

    with open_tasks(2) as tasks:
        assert tasks.call(dies_once, toys.Taster()) == "1"


def test_a_learner_that_cannot_be_pickled_is_refused():
    @dataclass(frozen=True)
    class Locked(toys.Taster):
        lock = threading.Lock()

    with pytest.raises(lb.InputError, match="cannot be sent to a worker"):
        lb.measure("coins", learners=[Locked], workers=1, **TINY)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no CPU affinity")
def test_the_default_number_of_workers_respects_the_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        with open_tasks() as tasks:
            assert tasks.workers == 1
    finally:
        os.sched_setaffinity(0, allowed)
