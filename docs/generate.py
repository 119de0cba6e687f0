"""Renew the tables of catalogue.md from the built-in plugins: python docs/generate.py"""

import inspect
import re
from pathlib import Path
from typing import Any

import lbsearch_families
import lbsearch_learners
from lbsearch.limits import MAX_HORIZON, power_text
from lbsearch.plugin.fields import own_fields
from lbsearch.plugin.parameters import range_of

PAGE = Path(__file__).with_name("catalogue.md")


def renewed(page: str) -> str:
    """The page, with a fresh table after each `<!-- KIND -->`, up to `<!-- end -->`."""
    kinds = {
        "families": (lbsearch_families.lbsearch_families(), family_row),
        "transforms": (lbsearch_families.lbsearch_transforms(), transform_row),
        "learners": (lbsearch_learners.lbsearch_learners(), learner_row),
    }

    def block(match: re.Match) -> str:
        plugins, row = kinds[match[1]]
        rows = [row(plugin) for plugin in sorted(plugins, key=lambda plugin: plugin.name)]
        return f"<!-- {match[1]} -->\n{table(rows)}\n<!-- end -->"

    return re.sub(rf"<!-- ({'|'.join(kinds)}) -->.*?<!-- end -->", block, page, flags=re.DOTALL)


def family_row(kind: Any) -> dict[str, str]:
    family = kind()
    construction, _, exponent = summary(kind).partition(" Known exponent: ")
    horizons = ", ".join(map(power_text, family.horizons))
    return {
        "Family": f"`{kind.name}`",
        "Construction": construction,
        "Known exponent": exponent.removesuffix("."),
        "Defaults": f"epsilon {family.epsilon}<br>H = {horizons}",
        "Fields": settings(kind),
    }


def transform_row(kind: Any) -> dict[str, str]:
    return {"Transform": f"`{kind.name}`", "What it does": summary(kind), "Fields": settings(kind)}


def learner_row(kind: Any) -> dict[str, str]:
    return {
        "Learner": f"`{kind.name}`",
        "Method": summary(kind),
        "Needs": ", ".join(kind.needs),
        "Largest H": power_text(kind.max_horizon) if kind.max_horizon < MAX_HORIZON else "any",
        "Options": settings(kind),
    }


def summary(kind: type) -> str:
    """The first paragraph of the docstring."""
    return " ".join((inspect.getdoc(kind) or "").split("\n\n")[0].split())


def settings(kind: type) -> str:
    lines = []
    for field in own_fields(kind):
        default = list(field.default) if isinstance(field.default, tuple) else field.default
        shown = f" = {default}" if isinstance(default, int | float | str | list) else ""
        lines.append(f"`{field.name}`{shown}" + (f" ({domain})" if (domain := range_of(field)) else ""))
    return "<br>".join(lines)


def table(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
