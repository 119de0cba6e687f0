"""The example plugin and a new one, installed by pip into a folder of their own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from lbsearch.cli import main

EXAMPLE = Path(__file__).parents[2] / "plugins" / "example"


def new(*words):
    return CliRunner().invoke(main, ["plugin", "new", *map(str, words)])


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs a module in a process that sees both packages, and only as installed."""
    home = tmp_path_factory.mktemp("packages")
    path = os.pathsep.join(filter(None, [str(home / "site"), os.environ.get("PYTHONPATH")]))

    def run(*words):
        settings = {"cwd": home, "env": os.environ | {"PYTHONPATH": path}, "timeout": 600}
        done = subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True, **settings)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert new("My_Chain", "--out", home / "new one").exit_code == 0
    shutil.copytree(EXAMPLE, home / "example")
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    run("pip", "install", *offline, "--target", "site", "./new one", "./example")
    return run


def test_both_pass_their_own_tests(python):
    assert "4 passed" in python("pytest", "new one/tests", "example/tests")


def test_they_are_found_by_their_entry_points_and_run_together(python):
    options = "--horizons 4,8 --learner my-chain-learner --compare gym-agent --replicates 10 --workers 1"
    words = "lbsearch", "measure", "my-chain", "--set", "gap=0.5", "--json", *options.split()
    rows = json.loads(python(*words))["horizons"]
    censored = [{label: run["censored"] for label, run in row["learners"].items()} for row in rows]
    assert censored == [{"my-chain-learner": False, "gym-agent": False}] * 2


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("../up", "must be up to 40"),
        ("2fast", "begin with a letter"),
        ("bandit", "already uses"),
        ("families", "already uses"),
    ],
)
def test_a_name_that_cannot_work_is_refused(name, words, tmp_path):
    done = new(name, "--out", tmp_path / "package")
    assert done.exit_code == 2 and words in done.stderr and not any(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert new("chain", "--out", tmp_path).exit_code == 2
    assert (tmp_path / "README.md").read_text() == "mine"
