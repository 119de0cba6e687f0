"""The certified search beside a dense grid, by the bound at the top horizon."""

import itertools
import sys
import tempfile
import time

import numpy as np

import lbsearch as lb

CASES = {  # the horizons, and the grid's ranges. The search has the family's own.
    "waiting-arms": ([16, 32, 64], {"margin": np.geomspace(1.01, 8, 400)}),
    "lazy-queries": ([64, 506, 1024], {"margin": np.geomspace(8, 64, 400)}),
    "bandit": ([16, 64, 506], {"gap": np.geomspace(0.01, 0.5, 200), "arms": [2, 4, 8, 16, 24, 31, 32]}),
    "one-switch": (
        [256, 4096],
        {"switch_time": np.linspace(0.01, 0.99, 50), "spread": np.geomspace(1.05, 4, 50)},
    ),
}
FIXED = {"one-switch": {"switch_probability": 1.5, "form": "dense", "sparsity": 0.0}}


def top_bound(name, horizon, epsilon, parameters):
    try:
        return lb.certify(name, horizon, parameters=parameters, epsilon=epsilon, effort=0.5, workers=0).bound
    except lb.InputError:
        return 0


def main(seeds):
    for name, (horizons, grid) in CASES.items():
        fixed, epsilon = FIXED.get(name, {}), lb.family(name).epsilon
        points = [
            fixed | dict(zip(grid, map(np.ndarray.item, map(np.array, one)), strict=True))
            for one in itertools.product(*grid.values())
        ]
        best = max(top_bound(name, horizons[-1], epsilon, point) for point in points)
        for seed in range(seeds):
            start, confirm = time.monotonic(), {"horizons": [], "replicates": 32, "informed": False}
            with tempfile.TemporaryDirectory() as out:
                keys = {"objective": "certified", "confirm": confirm, "seed": seed, "parameters": fixed}
                result = lb.optimize(family=name, horizons=horizons, out=out, **keys)
            took, own = time.monotonic() - start, top_bound(name, horizons[-1], epsilon, result.parameters)
            print(
                f"{name}: {own:.5g} in {took:.0f} s, {own / best:.3f} of the best of {len(points)}",
                result.parameters,
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]))
