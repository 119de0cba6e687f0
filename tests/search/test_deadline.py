"""The time that is kept for the confirmation, against the work that a confirmation really does."""

from dataclasses import dataclass

import pytest

import lbsearch as lb
from lbsearch.api.studies import prepare
from lbsearch.execution.tasks import Tasks
from lbsearch.measurement.schema import TrialSummary
from lbsearch.search.deadline import Deadline, confirmation_seconds
from lbsearch.search.storage import Finished
from toys import Coins, Taster


@pytest.mark.parametrize("power", [0, 1, 2])
def test_the_time_kept_covers_the_confirmation_and_is_not_far_more(tmp_path, power):
    """A run at horizon H stands for H^power seconds, so no clock is needed."""
    work = []

    @dataclass(frozen=True)
    class Costly(Taster):
        def run(self, env, rng):
            work.append(env.horizon**power)
            yield from super().run(env, rng)

    keys = {"family": Coins(), "learners": [Costly], "horizons": [2, 4], "replicates": 10, "trials": 4}
    keys["confirm"] = {"horizons": [16, 64], "replicates": 40, "informed": False}
    trials = lb.optimize(keys, out=tmp_path, workers=0).search.history
    searching = [10 * horizon**power for horizon in (2, 4)]
    confirming = sum(work) - len(trials) * sum(searching)
    (study,) = prepare(keys, {}, Tasks()).studies.values()
    history = [Finished(trial.parameters, TrialSummary(**dict(trial)), searching) for trial in trials]
    assert confirming <= confirmation_seconds(study, history, workers=1) <= 2 * confirming
    assert not Deadline(confirming).allows(1, study, history, workers=1)
    assert Deadline(4 * confirming + 60).allows(1, study, history, workers=1)
