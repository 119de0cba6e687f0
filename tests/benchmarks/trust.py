"""How often the verdict is right, over many seeded searches and confirmations.

python tests/benchmarks/trust.py [decoys] [growth] [mixed] [coverage] [--share 0.1]
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import dataclass

import loky
import numpy as np
from scipy import stats

import lbsearch as lb
from lbsearch_families.cheats import CheatActions
from lbsearch_families.decoy import KINDS, Decoy

LONG = {"horizons": [2**4, 2**8, 2**12, 2**18], "confirm": {"horizons": [2**24, 2**30]}}
SHORT = {"horizons": [8, 16, 32, 128], "confirm": {"horizons": [256, 512]}}


@dataclass(frozen=True)
class Mixed(lb.Family):
    """Decoys, and for a tenth of the range of `region`, true growth with exponent 0.25."""

    name = "mixed"
    epsilon = 0.02
    max_episodes = 10**10
    region: float = lb.parameter(0.5, low=0.0, high=1.0)
    kind: str = lb.parameter(KINDS[0], choices=KINDS)
    knee: float = lb.parameter(2.0**18, low=16.0, high=2.0**24, log=True)
    power: float = lb.parameter(0.5, low=0.1, high=1.0)

    @property
    def true(self):
        return 0.6 <= self.region <= 0.7

    def member(self):
        return CheatActions(power=0.25) if self.true else Decoy(self.kind, knee=self.knee, power=self.power)

    def size(self, horizon):
        return self.member().size(horizon)

    def instance(self, horizon, index):
        return self.member().instance(horizon, index)


def study(seed, ladder, **keys):
    confirm = ladder["confirm"] | {"informed": False, "finalists": 1} | keys.pop("confirm", {})
    with tempfile.TemporaryDirectory() as out:
        keys = {"learners": ["posterior-sampling"], "trials": 16} | ladder | {"confirm": confirm} | keys
        return lb.optimize(keys, seed=seed, out=out, workers=1)


def decoy(seed):
    if seed % 2:
        result = study(seed, LONG, family="decoy")
    else:
        result = study(seed, SHORT, family="decoy", parameters={"knee": {"high": 256}, "log_factor": 8})
    return result.verdict, result.parameters["kind"], result.slopes.plain.low > 0.1


def growth(case):
    family, power, seed = case
    ladder = SHORT if power == 1 else LONG
    result = study(
        seed, ladder, family=family, trials=8, parameters={"power": power, "gap": {"low": 0.15, "high": 0.4}}
    )
    return result.verdict, result.exponent.estimate


def mixed(seed):
    ladder = {"horizons": [2**4, 2**8, 2**12, 2**18], "confirm": {"horizons": [2**21, 2**24]}}
    result = study(seed, ladder, family=Mixed(), trials=40, confirm={"finalists": 2})
    return Mixed(**result.parameters).true, result.verdict


def coverage(seed):
    """With two tied learners, on a bandit that is the same at all horizons and one whose N grows as H."""
    found = []
    for power in (0.0, 1.0):
        family = lb.family("cheat-total", power=power, gap=0.1)
        tied = ["posterior-sampling", {"name": "posterior-sampling", "label": "twin", "prior": 1.001}]
        result = lb.measure(family, [16, 256] if power else [16, 2**20], learners=tied, seed=seed, workers=1)
        found.append((result.exponent, result.slopes.complexity_upper, result.horizons[0]))
    return found


def rate(hits):
    hits = list(hits)
    low, high = stats.binomtest(sum(hits), len(hits)).proportion_ci()
    return f"{sum(hits)} of {len(hits)} ({np.mean(hits):.1%}, 95% interval {low:.1%} to {high:.1%})"


def report_decoys(pool, share):
    found = list(pool.map(decoy, range(int(200 * share))))
    print("decoys called polynomial:", rate(verdict == "polynomial" for verdict, _, _ in found))
    print("  winners whose plain slope is surely above 0.1:", rate(steep for _, _, steep in found))
    print(" ", Counter(verdict for verdict, _, _ in found), Counter(kind for _, kind, _ in found))


def report_growth(pool, share):
    for family, power, runs in [
        ("cheat-mean", 0.25, 20),
        ("cheat-mean", 0.5, 20),
        ("cheat-mean", 1, 20),
        ("cheat-actions", 1, 10),
    ]:
        found = list(pool.map(growth, [(family, power, seed) for seed in range(int(runs * share))]))
        mean = np.mean([estimate for _, estimate in found])
        print(
            f"{family}, true {power}, mean {mean:.2f}, polynomial:", rate(v == "polynomial" for v, _ in found)
        )


def report_mixed(pool, share):
    found = list(pool.map(mixed, range(int(20 * share))))
    print("searches that end in the true region:", rate(true for true, _ in found), Counter(found))


def report_coverage(pool, share):
    found = list(pool.map(coverage, range(int(200 * share))))
    for case, power in enumerate((0.0, 1.0)):
        family = lb.family("cheat-total", power=power, gap=0.1)
        horizons = [16, 256] if power else [16, 2**20]
        truth = lb.measure(family, horizons, learners=["posterior-sampling"], replicates=20_000, seed=10**6)
        n, slope = truth.horizons[0].complexity, truth.slopes.complexity_upper.estimate
        exponents, slopes, rows = zip(*(run[case] for run in found), strict=True)
        print(f"true exponent {power}; 20,000 replicates give N = {n:.0f} and a slope of {slope:.3f}")
        print("  N covered:", rate(row.low <= n <= row.high for row in rows))
        print("  N's slope covered:", rate(one.low <= slope <= one.high for one in slopes))
        print("  exponent covered:", rate(one.low <= power <= one.high for one in exponents))


if __name__ == "__main__":
    parts = {
        "decoys": report_decoys,
        "growth": report_growth,
        "mixed": report_mixed,
        "coverage": report_coverage,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--share", type=float, default=1.0, help="run this share of the seeds")
    arguments = parser.parse_args()
    with loky.ProcessPoolExecutor() as pool:
        for part in arguments.parts:
            parts[part](pool, arguments.share)
