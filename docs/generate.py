"""Renew the generated parts of catalogue.md and api.md from the code: python docs/generate.py"""

import importlib
import inspect
import re
import textwrap
from pathlib import Path
from typing import Any

import lbsearch as lb
import lbsearch_families
import lbsearch_learners
from lbsearch.limits import MAX_HORIZON, power_text
from lbsearch.plugin.fields import own_fields, summary
from lbsearch.plugin.parameters import range_of

PAGES = [Path(__file__).with_name(name) for name in ("catalogue.md", "api.md")]
LEARNING = [
    f"lbsearch.learning{part}"
    for part in ("", ".stepping", ".continuing", ".informed", ".linear", ".elimination")
]


def renewed(page: str) -> str:
    """The page, with fresh text after each `<!-- KIND -->`, up to `<!-- end -->`."""
    kinds = {
        "families": lambda: plugins(lbsearch_families.lbsearch_families(), family_row),
        "transforms": lambda: plugins(lbsearch_families.lbsearch_transforms(), transform_row),
        "learners": lambda: plugins(lbsearch_learners.lbsearch_learners(), learner_row),
        "functions": lambda: "\n\n".join(
            map(function_section, (lb.measure, lb.optimize, lb.certify, lb.prove, lb.construct))
        ),
        "learning": lambda: "\n\n".join(map(module_section, LEARNING)),
    }

    def block(match: re.Match) -> str:
        return f"<!-- {match[1]} -->\n{kinds[match[1]]()}\n<!-- end -->"

    return re.sub(rf"<!-- ({'|'.join(kinds)}) -->.*?<!-- end -->", block, page, flags=re.DOTALL)


def function_section(function: Any) -> str:
    about, arguments, example = re.split(r"\n\n(?:Args|Example):\n", inspect.getdoc(function))
    signature = inspect.signature(function)
    bare = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
    returned = re.sub(r"<class '|'>|\w+\.", "", str(signature.return_annotation))
    call = f"lb.{function.__name__}{inspect.Signature(bare)} -> {returned}"
    rows = [
        {"Argument": ", ".join(f"`{name}`" for name in names.split(", ")), "Meaning": " ".join(text.split())}
        for names, text in re.findall(r"^ {4}([\w, ]+): (.*(?:\n {8}.*)*)", arguments, re.MULTILINE)
    ]
    shown = textwrap.fill(call, 110, subsequent_indent="    ")
    parts = f"```text\n{shown}\n```", about, table(rows), f"```python\n{textwrap.dedent(example)}\n```"
    return "\n\n".join([f"## lb.{function.__name__}", *parts])


def module_section(name: str) -> str:
    module = importlib.import_module(name)
    rows = [step_row(key, getattr(module, key)) for key in module.__all__]
    return f"### {name}\n\n{first_paragraph(module)}\n\n{table(rows)}"


def step_row(name: str, value: Any) -> dict[str, str]:
    value = getattr(value, "py_func", value)
    if inspect.isfunction(value):
        return {
            "Name": f"`{name}({', '.join(inspect.signature(value).parameters)})`",
            "Job": first_paragraph(value),
        }
    if not value.__module__.startswith("lbsearch"):
        return {"Name": f"`{name}`", "Job": "A type of array, for annotations."}
    members = [
        *vars(value).get("__annotations__", ()),
        *(k for k, v in vars(value).items() if inspect.isfunction(v)),
    ]
    public = ", ".join(f"`{key}`" for key in members if not key.startswith("_"))
    return {"Name": f"`{name}`", "Job": first_paragraph(value) + (f" It has {public}." if public else "")}


def first_paragraph(value: Any) -> str:
    return " ".join(inspect.getdoc(value).split("\n\n")[0].split())


def plugins(kinds: list[Any], row: Any) -> str:
    return table([row(kind) for kind in sorted(kinds, key=lambda kind: kind.name)])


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
    for page in PAGES:
        page.write_text(renewed(page.read_text(encoding="utf-8")), encoding="utf-8")
