import runpy
from pathlib import Path

GENERATOR = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "generate.py"))


def test_the_catalogue_is_current():
    page = GENERATOR["PAGE"].read_text(encoding="utf-8")
    assert page == GENERATOR["renewed"](page), "docs/catalogue.md is stale; run: python docs/generate.py"


def test_a_stale_table_is_replaced_and_the_prose_is_kept():
    page = GENERATOR["renewed"]("before\n<!-- families -->\n| `gone` |\n<!-- end -->\nafter")
    assert page.startswith("before\n") and page.endswith("\nafter") and "gone" not in page
    assert "| `bandit` | A bandit with a long tail: the flat control. | 0 |" in page
