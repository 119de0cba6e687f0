"""`certify` at several points."""

import json

import pytest
from click.testing import CliRunner

import lbsearch as lb
from lbsearch.cli import main

GAPS = {"parameters": {"gap": [0.01, 0.2]}, "workers": 0}


def test_each_combination_has_the_certificate_that_it_has_alone(tmp_path):
    found = lb.certify("bandit", [16, 4], **GAPS, out=tmp_path / "all")
    assert [(one.parameters["gap"], one.horizon) for one in found] == [
        (0.01, 4),
        (0.01, 16),
        (0.2, 4),
        (0.2, 16),
    ]
    assert all(one.certificate is None and "epsilon" in one.reason for one in found[:2])
    for one in found[2:]:
        alone = lb.certify("bandit", one.horizon, parameters={"gap": 0.2}, workers=0)
        assert (
            one.certificate.document
            == alone.document
            == json.loads((tmp_path / "all" / one.file).read_text())
        )
    assert len(list((tmp_path / "all").iterdir())) == 2


def test_a_used_folder_is_refused_and_no_bound_at_all_is_an_error(tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    with pytest.raises(lb.InputError, match="new or empty folder"):
        lb.certify("bandit", 4, **GAPS, out=tmp_path)
    with pytest.raises(lb.NoCertificate, match="at H = 4, nor at the other point"):
        lb.certify("bandit", [4, 8], parameters={"gap": 0.01}, workers=0)


def test_the_command_prints_a_row_for_each_point_even_one_that_is_infeasible():
    words = [
        "certify",
        "bandit",
        "--horizon",
        "1,4",
        "--set",
        "arms=2,3",
        "--set",
        "gap=0.2",
        "--workers",
        "0",
    ]
    rows = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)
    assert [row["certificate"] is None for row in rows] == [True, False] * 2 and "infeasible" in rows[0][
        "reason"
    ]
    text = CliRunner().invoke(main, words).stdout
    assert text.count("none") == 2 and str(rows[3]["certificate"]["episodes"])[:5] in text
