"""`list`, `measure` and `calibrate`, as a user types them."""

import json
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner

import lbsearch as lb
from lbsearch.cli import main

QUICK = "--horizons 16,2^10,1e6 --learner optimistic --replicates 32 --workers 0"


def run(line):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_help_loads_no_heavy_library():
    code = (
        "import sys, lbsearch.cli; print({'numpy', 'numba', 'optuna', 'pydantic', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_list_shows_parameters_with_their_ranges():
    assert "switch_time = 0.4  (0.01 to 0.99)" in run("list")
    assert "posterior-sampling" in [learner["name"] for learner in json.loads(run("list --json"))["learners"]]


def test_measure_prints_strict_json_and_the_same_as_python():
    printed = json.loads(run(f"measure bandit --set gap=0.2 {QUICK} --json"), parse_constant=pytest.fail)
    result = lb.measure(
        lb.family("bandit", gap=0.2), [10**6, 16, 1024], learners=["optimistic"], replicates=32
    )
    assert printed == json.loads(result.to_json())
    assert printed["format"] == 1 and "search" not in printed
    assert [row["horizon"] for row in result.rows("horizons")] == [16, 1024, 10**6]
    assert len(result.rows("replicates")) == 3 * 32


def test_a_sweep_shares_its_seeds_and_loads_again(tmp_path):
    printed = run(f"measure bandit --set gap=0.1,0.4 {QUICK} --out {tmp_path}")
    assert "gap=0.1" in printed and "gap=0.4" in printed
    narrow, wide = sweep = lb.load(tmp_path)
    assert narrow.horizons[0].complexity > 4 * wide.horizons[0].complexity  # 16 times, in theory
    assert [run["instance"] for run in narrow.runs] == [run["instance"] for run in wide.runs]
    assert [row["gap"] for row in sweep.rows()] == [0.1] * 3 + [0.4] * 3


def test_calibrate_shows_what_a_learner_adds(tmp_path):
    plugin = tmp_path / "slow.py"
    plugin.write_text(
        """
import lbsearch as lb

class Slow(lb.Learner):
    "Wastes all but a share H^-0.25 of its episodes."
    name = "slow"

    def run(self, env, rng):
        totals = rng.random(env.actions) / 2
        yield lb.Policy.stationary([0] * env.states)
        arms = [lb.Policy.stationary([arm] * env.states) for arm in range(env.actions)]
        while True:
            pulls = 1 + int(env.episodes / env.horizon**0.25 / 32)
            totals += [env.rollout(arm, pulls).total_reward for arm in arms]
            env.rollout(arms[0], int(4 * pulls * (env.horizon**0.25 - 1)))
            yield arms[totals.argmax()]

@lb.hookimpl
def lbsearch_learners():
    return [Slow]
"""
    )
    row = "'stationary, total reward 1'"
    (own,) = json.loads(run(f"calibrate --only {row} --workers 0 --json"))
    assert own["ok"] and own["expected"] == 0 and own["low"] <= own["estimate"] <= own["high"]
    (slow,) = json.loads(run(f"calibrate --only {row} --learner slow --plugin {plugin} --workers 0 --json"))
    assert not slow["ok"] and slow["added"] == pytest.approx(0.25, abs=0.08)  # 4 standard errors
