import numpy as np
import pytest

import lbsearch as lb
from lbsearch.execution.fingerprint import digest, require, versions

NOTEBOOK = """
from dataclasses import dataclass
import lbsearch as lb

SCALE = 2

def bonus(count):
    return SCALE / count if count in {1, 2} else bonus(count - 1)

@dataclass(frozen=True)
class Mine(lb.Learner):
    name = "mine"
    rounds: int = 3

    def run(self, env, rng):
        yield [bonus(n) for n in range(self.rounds)]
"""


def defined(cell):
    exec(cell, scope := {"__name__": "__main__"})
    return scope["Mine"]()


def test_a_notebook_class_keeps_its_digest_when_its_cell_is_run_again():
    assert digest(defined(NOTEBOOK)) == digest(defined("# a remark\n" + NOTEBOOK))


@pytest.mark.parametrize(
    ("old", "new"), [("SCALE = 2", "SCALE = 3"), ("E / count", "E * count"), ("= 3", "= 4"), ("(n)", "(-n)")]
)
def test_any_change_to_a_notebook_class_or_to_what_it_calls_changes_its_digest(old, new):
    assert digest(defined(NOTEBOOK)) != digest(defined(NOTEBOOK.replace(old, new)))


def test_different_settings_have_different_digests():
    long = np.zeros(5000)
    values = [1, 1.0, "1", [1], [[1], 2], [[1, 2]], {"a": 1}, {"b": 1}, long, long + (np.arange(5000) == 99)]
    values += [lb.learner("optimistic"), lb.family("one-switch"), lb.family("one-switch", switch_time=0.31)]
    assert len({digest(value) for value in values}) == len(values)


def test_a_worker_needs_the_same_code_of_each_installed_plugin():
    plugin = type(lb.learner("optimistic"))
    wanted = versions([plugin])
    require(wanted)
    assert f"code of {plugin.__module__}" in wanted
    with pytest.raises(lb.InputError, match=f"another version: code of {plugin.__module__} is"):
        require(wanted | {f"code of {plugin.__module__}": "0123"})
    with pytest.raises(lb.InputError, match="code of absent_plugin is missing there"):
        require(wanted | {"code of absent_plugin": "0123"})
