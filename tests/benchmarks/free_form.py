"""How many random members of `free-form` are infeasible, or trivial at the top horizon or at all of them."""

from collections import Counter

import numpy as np

import lbsearch as lb
from lbsearch.plugin import fields

rng, base, counts = np.random.default_rng(0), lb.family("free-form"), Counter()
for _ in range(100):
    drawn = {
        name: np.exp(rng.uniform(np.log(r.low), np.log(r.high), r.length))
        if r.log
        else rng.uniform(r.low, r.high, r.length)
        for name, r in fields.ranges(base).items()
    }
    family = fields.with_values(base, drawn)
    try:
        result = lb.measure(family, [256, 2**20], learners=["posterior-sampling"], replicates=32, workers=0)
    except lb.Infeasible:
        counts["infeasible"] += 1
        continue
    counts["trivial"] += result.verdict == "trivial"
    counts["N = 1 at the top"] += result.horizons[-1].complexity <= 1
    counts["measured"] += 1
print(dict(counts))
