"""A broken plugin is named, and stops only the commands that use it."""

import json
import sys

import pytest
from click.testing import CliRunner

from lbsearch.cli import main
from lbsearch.plugin import registry

HEAD = "import lbsearch as lb\nfrom toys import Coins\n"
OFFER = "@lb.hookimpl\ndef lbsearch_families(): return [Coins]\n"
FAULTS = {
    "import_error": ("import no_such_module", "No module named 'no_such_module'"),
    "syntax_error": ("def (", "SyntaxError"),
    "exits": ("raise SystemExit(3)", "SystemExit"),
    "misspelt_hook": (OFFER.replace("families", "familes"), "did you mean 'lbsearch_families'"),
    "unmarked_hook": (OFFER + "def lbsearch_learners(): return []", "must be marked with @lb.hookimpl"),
    "hook_raises": (OFFER.replace("[Coins]", "1 / 0"), "ZeroDivisionError"),
    "lists_an_object": (OFFER.replace("[Coins]", "[Coins()]"), "not a subclass of lb.Family"),
    "repeats_a_name": (
        "class Twin(Coins): name = 'Deep_Sea'\n" + OFFER.replace("Coins", "Twin"),
        "is used by both",
    ),
}


def run(*words):
    return CliRunner().invoke(main, words)


@pytest.fixture(params=FAULTS)
def broken(request, tmp_path, monkeypatch):
    """An installed plugin's module, and the words that name its fault."""
    module, (source, words) = f"third_{request.param}", FAULTS[request.param]
    (tmp_path / f"{module}.py").write_text(HEAD + source)
    (record := tmp_path / f"{module}-1.dist-info").mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
    (record / "entry_points.txt").write_text(f"[lbsearch]\nthird = {module}\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry._installed.cache_clear()
    yield module, words
    registry._installed.cache_clear()
    sys.modules.pop(module, None)


def test_it_is_named_wherever_it_matters(broken):
    module, words = broken
    wanted = "deep-sea" if "repeats" in module else "coins"
    listing, measuring, checking = run("list"), run("measure", wanted), run("plugin", "check", "third")
    assert (listing.exit_code, measuring.exit_code) == (0, 2) and checking.exit_code
    assert "one-switch" in listing.stdout
    for output in listing.stderr, measuring.stderr, checking.output:
        assert module in output and words in output


def test_it_does_not_stop_a_measurement_of_something_else(broken):
    options = "--horizons 4 --set gap=0.5 --replicates 10 --learner certainty-equivalence --workers 1"
    done = run("measure", "bandit", "--json", *options.split())
    assert done.exit_code == 0 and json.loads(done.stdout)["horizons"][0]["censored"] is False


def test_a_broken_file_that_is_asked_for_is_an_error(tmp_path):
    (file := tmp_path / "mine.py").write_text(FAULTS["import_error"][0])
    done = run("measure", "bandit", "--plugin", str(file))
    assert done.exit_code == 2 and "mine.py failed to load" in done.stderr
