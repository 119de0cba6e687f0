"""The rules, on ladders whose N and C are given exactly, with a little bootstrap noise."""

import numpy as np
import pytest

from lbsearch.measurement.cohort import Reading
from lbsearch.measurement.growth import Growth
from lbsearch.measurement.verdict import judge

LONG = 2.0 ** np.array([4, 8, 12, 16, 20, 24, 30])
SHORT = 2.0 ** np.arange(3, 10)


def verdict(horizons, complexity, coefficient, noise=0.05):
    wobble = np.exp(noise * np.random.default_rng(0).normal(size=(len(horizons), 200)))
    wobble[:, 0] = 1
    rows = zip(wobble, *np.broadcast_arrays(complexity, coefficient, horizons)[:2], strict=True)
    return judge(Growth(horizons, [Reading(n * w, c * w, None) for w, n, c in rows]), 20)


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
