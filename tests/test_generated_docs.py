import inspect
import re
import runpy
from pathlib import Path
from typing import Any

import pytest

import lbsearch as lb
from lbsearch.config.options import Options
from lbsearch.config.study_file import StudyFile

GENERATOR = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "generate.py"))


@pytest.mark.parametrize("path", GENERATOR["PAGES"], ids=lambda path: path.name)
def test_a_generated_page_is_current(path):
    page = path.read_text(encoding="utf-8")
    assert page == GENERATOR["renewed"](page), f"{path.name} is stale; run: python docs/generate.py"


@pytest.mark.parametrize("function", [lb.measure, lb.optimize, lb.certify])
def test_every_keyword_is_typed_and_described(function):
    parameters, section = (
        inspect.signature(function).parameters.values(),
        GENERATOR["function_section"](function),
    )
    described = re.findall(
        r"`(\w+)`", " ".join(line.split("|")[1] for line in section.splitlines() if line[:3] == "| `")
    )
    assert sorted(described) == sorted(one.name for one in parameters)
    assert all(one.kind != one.VAR_KEYWORD and one.annotation not in (one.empty, Any) for one in parameters)


def test_every_option_is_a_keyword():
    assert Options.model_fields.keys() <= inspect.signature(lb.measure).parameters.keys()
    assert StudyFile.model_fields.keys() <= inspect.signature(lb.optimize).parameters.keys()


def test_a_stale_table_is_replaced_and_the_prose_is_kept():
    page = GENERATOR["renewed"]("before\n<!-- families -->\n| `gone` |\n<!-- end -->\nafter")
    assert page.startswith("before\n") and page.endswith("\nafter") and "gone" not in page
    assert "| `bandit` | A bandit with a long tail: the flat control. | 0 |" in page
