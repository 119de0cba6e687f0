"""The rules, on ladders whose N and C are given exactly, with a little bootstrap noise."""

import numpy as np
import pytest

from lbsearch.measurement.cohort import Reading
from lbsearch.measurement.growth import Growth
from lbsearch.measurement.verdict import judge

LONG = 2.0 ** np.array([4, 8, 12, 16, 20, 24, 30])
SHORT = 2.0 ** np.arange(3, 10)


def verdict(horizons, complexity, coefficient, noise=0.05, gap=None):
    wobble = np.exp(noise * np.random.default_rng(0).normal(size=(len(horizons), 200)))
    wobble[:, 0] = 1
    rows = zip(wobble, *np.broadcast_arrays(complexity, coefficient, horizons)[:2], strict=True)
    readings = [Reading(n * w, c * w, None, gap=gap or (c / n) ** 0.5) for w, n, c in rows]
    return judge(Growth(horizons, readings), 20)


@pytest.mark.parametrize(
    ("expected", "horizons", "complexity", "coefficient"),
    [
        ("flat", LONG, 500, 2),
        ("flat", LONG, 500 * (1 - 8 / LONG), 50 * (1 - 8 / LONG)),
        ("polynomial", LONG, 100 * LONG**0.25, LONG**0.25),
        ("polynomial", SHORT, 100 * SHORT, SHORT),
        ("transient", LONG, 100 * LONG**0.5, 2),
        ("transient", LONG, [10, 100, 1000, 5000, 1, 1, 1], [2, 2, 2, 2, 0.01, 0.01, 0.01]),
        ("inconclusive", LONG, np.log(LONG) ** 3, np.log(LONG) ** 3),
        ("inconclusive", SHORT, np.log(SHORT) ** 3, np.log(SHORT) ** 3),
        ("inconclusive", SHORT, 100 * SHORT, SHORT / 100),
        ("inconclusive", LONG, np.minimum(LONG, 2**24), np.minimum(LONG, 2**22)),
        ("inconclusive", LONG, np.maximum(LONG, 2**16), np.maximum(LONG, 2**16)),
    ],
)
def test_each_shape_of_growth(expected, horizons, complexity, coefficient):
    assert verdict(horizons, complexity, coefficient).verdict == expected


def test_trivial_and_too_noisy():
    assert verdict(LONG, 1, 0.01, noise=0).verdict == "trivial"
    noisy = verdict(SHORT, 500, 2, noise=0.5)
    assert noisy.verdict == "inconclusive" and "More replicates" in noisy.notes[0]


def test_growth_at_a_fixed_gap_is_not_called_transient():
    masked = verdict(SHORT, SHORT, 3, gap=0.06)
    assert masked.verdict == "inconclusive" and "a gap of about 0.06, while a larger gap" in masked.notes[0]


def test_a_flat_verdict_does_not_deny_an_early_rise():
    assert "N does not grow with H" in verdict(LONG, 500, 2).statement
    assert "N rises at first, but not from H = 2^16 on" in verdict(LONG, np.minimum(LONG, 4096), 2).statement


def test_only_growth_is_said_to_saturate():
    assert "saturates" in verdict(LONG, LONG, np.minimum(LONG, 2**18)).notes[-1]
    assert not any("saturates" in note for note in verdict(SHORT, 500, SHORT**-0.1, noise=0.5).notes)
