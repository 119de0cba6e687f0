"""CPU time of one replicate of the informed learner, as `lb.measure` runs and grades it."""

import time

import lbsearch as lb

CASES = [("bandit", 2**20, 1024), ("one-switch", 2**30, 1024), ("waiting", 64, 256), ("waiting", 512, 256)]

if __name__ == "__main__":
    lb.measure("waiting", [16], learners=["informed"], replicates=16, workers=1)  # compiles
    for family, horizon, replicates in CASES:
        began = time.process_time()
        result = lb.measure(family, [horizon], learners=["informed"], replicates=replicates, workers=1)
        each = 1000 * (time.process_time() - began) / replicates
        print(f"{family:11} H = {horizon:<11} N = {result.horizons[0].complexity:<8.0f} {each:.2f} ms each")
