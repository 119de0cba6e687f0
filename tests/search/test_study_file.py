from pathlib import Path

import pytest

import lbsearch as lb
from lbsearch.api.studies import prepare
from lbsearch.config.study_file import read_study
from lbsearch.execution.tasks import Tasks

PLAIN = """\
family = "one-switch"
horizons = [1024, 1000000]
max_episodes = 4096
[parameters]
switch_time = 0.25
"""


def identity(path, text):
    path.write_bytes(text.encode())
    return next(iter(prepare(path, {}, Tasks()).studies.values())).identity()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("family", "\ufefffamily"),
        ("\n", "\r\n"),
        (" ", "\xa0"),
        ("1000000", "1e6"),
        ("1000000", "1_000_000"),
        ("1024", '"2^10"'),
        ("1024", "2^10"),
        ("1024", "2 ** 10"),
        ("4096", '2**12  # or 2^13, it\'s "either"'),
        ("0.25", "2^-2"),
        ("0.25", '"1/4"'),
        ("[1024, 1000000]", "[1e6, 1024, 2^10]"),
        ("[1024, 1000000]", '"2^10, 1e6"'),
        ("one-switch", "one_switch"),
        ("max_episodes", "max-episodes"),
        ("switch_time", "switch-time"),
    ],
)
def test_other_spellings_give_the_same_study(tmp_path, old, new):
    plain = identity(tmp_path / "plain.toml", PLAIN)
    assert plain["horizons"] == [1024, 10**6]
    assert identity(tmp_path / "my study.toml", PLAIN.replace(old, new)) == plain


def test_a_power_inside_text_stays_as_it_is(tmp_path):
    (path := tmp_path / "study.toml").write_text("""learners = ["a \\" 2^3", 'b 2^3', 2^3]""")
    assert read_study(path)["learners"] == ['a " 2^3', "b 2^3", "2^3"]


def test_paths_are_relative_to_the_study_file(tmp_path):
    (path := tmp_path / "study.toml").write_text('family = "my mdp.npz+sticky"\nplugins = "my learner.py"')
    assert read_study(path) == {
        "family": str(tmp_path / "my mdp.npz+sticky"),
        "plugins": [tmp_path / "my learner.py"],
    }


def test_a_file_that_is_not_utf8_is_refused(tmp_path):
    (path := tmp_path / "study.toml").write_text(PLAIN, "utf-16")
    with pytest.raises(lb.InputError, match="save it as UTF-8"):
        lb.optimize(path)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("studies/*.toml")), ids=lambda p: p.name
)
def test_the_shipped_studies_are_valid(path):
    assert next(iter(prepare(path, {}, Tasks()).studies.values())).search.axis_values
