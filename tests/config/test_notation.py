import pytest

import lbsearch as lb
from lbsearch.config.notation import duration


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        (90, 90),
        ("90s", 90),
        ("1.5 min", 90),
        ("10H", 36000),
        ("1h30m", 5400),
        ("1:30:05", 5405),
        ("2 days", 172800),
    ],
)
def test_a_duration(given, seconds):
    assert duration("timeout", given) == seconds


@pytest.mark.parametrize("given", ["", "0", "-1h", "1:30", "5ms", "1h30", "1,5h", "1e999", True])
def test_an_unclear_duration_is_refused(given):
    with pytest.raises(lb.InputError, match="timeout is"):
        duration("timeout", given)
