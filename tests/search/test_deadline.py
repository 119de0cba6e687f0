import pytest

from lbsearch.api.optimizing import prepare
from lbsearch.measurement.result import TrialSummary
from lbsearch.search.deadline import Deadline, confirmation_seconds
from lbsearch.search.storage import Finished


def test_time_is_kept_for_the_finalists_at_the_held_out_horizons(study):
    checked, _ = prepare(study, (), {"confirm": {"horizons": [16], "replicates": 20, "finalists": 1}})
    history = [
        Finished(
            {}, TrialSummary(number=n, state="complete", parameters={"n": n}, objective=n, slope=n), took
        )
        for n, took in enumerate([(1, 2), (100, 200)])
    ]
    # The cost is linear in H, so the best trial's race takes 2 x (100 + 200 + 800) s with twice the
    # replicates. There are two races of half that size, and two learners.
    assert confirmation_seconds(checked, history, workers=1) == pytest.approx(3 * 2200)
    assert Deadline(12000).allows(1000, checked, history, workers=1)
    assert not Deadline(12000).allows(3000, checked, history, workers=1)
    assert Deadline(12000).allows(3000, checked, history, workers=8)
