"""Tables, and their CSV and LaTeX. A plugin's words stay text in both."""

import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lbsearch.limits import power_text
from lbsearch.measurement.result import Measurement, TrialSummary
from lbsearch.plugin.fields import as_text
from lbsearch.report import wording

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")  # which a spreadsheet would run
LATEX = {character: rf"\{character}" for character in "&%#_{}"} | {
    "$": r"\char36{}",  # \$ can bring in a Type 3 font
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"{`}",  # it would join a ligature
}


class Place(str):
    """A cell of ours such as 2^20, which may be typeset as a power."""


class Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


def horizons(result: Measurement) -> Table:
    """The best learner at each place on the axis. Columns that would be empty are left out."""
    columns: dict[str, Sequence[str]] = {
        result.axis_label: [Place(power_text(row.position) + "*" * row.held_out) for row in result.horizons],
        f"{wording.quantity(result)} [95%]": list(map(wording.complexity, result.horizons)),
        "C ": [
            "> " * row.censored + wording.amount(row.coefficient) if result.yardstick else ""
            for row in result.horizons
        ],
        "certified": list(map(wording.certified, result.horizons)),
        "best learner": [row.best_learner for row in result.horizons],
    }
    kept = {header: cells for header, cells in columns.items() if any(cells)}
    return Table([header.strip() for header in kept], list(zip(*kept.values(), strict=True)))


def learners(result: Measurement) -> Table:
    rows = [(label, one.role, one.verdict, str(one.exponent)) for label, one in result.learners.items()]
    return Table(("learner", "role", "verdict", "exponent [95%]"), rows)


def comparison(results: Mapping[str, Measurement]) -> Table:
    rows = [
        (label, one.verdict, str(one.exponent), Place(power_text(one.horizons[-1].position)), _broken(one))
        for label, one in results.items()
    ]
    return Table(("study", "verdict", "exponent [95%]", "up to", "broken rules"), rows)


def leaders(trials: Sequence[TrialSummary], count: int = 10) -> Table:
    complete = [trial for trial in trials if trial.state == "complete"]
    rows = [
        (
            str(t.number),
            as_text(t.objective),
            "" if t.confirmed is None else as_text(t.confirmed),
            as_text(t.parameters),
        )
        for t in sorted(complete, key=lambda trial: trial.objective or 0, reverse=True)[:count]
    ]
    return Table(("trial", "searched", "confirmed", "parameters"), rows)


def flat(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """With one key for each item of a tuple."""
    found: dict[str, Any] = {}
    for name, value in parameters.items():
        items = {f"{name}[{i}]": item for i, item in enumerate(value)} if isinstance(value, list) else None
        found |= items or {name: value}
    return found


def trial_rows(trials: Sequence[TrialSummary]) -> list[dict[str, Any]]:
    return [flat(trial.parameters) | trial.model_dump(exclude={"parameters"}) for trial in trials]


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer, keys = csv.writer(text), list(dict.fromkeys(key for row in rows for key in row))
    writer.writerows(
        [_inert(cell) for cell in line] for line in [keys, *(map(row.get, keys) for row in rows)]
    )
    return text.getvalue()


def as_latex(table: Table) -> str:
    """A tabular that needs no package."""
    head, *body = (" & ".join(map(_typeset, row)) + r" \\" for row in [table.headers, *table.rows])
    begin = rf"\begin{{tabular}}{{{'l' * len(table.headers)}}}"
    return "\n".join([begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def _broken(result: Measurement) -> str:
    return ", ".join(result.broken) or "none"


def _inert(cell: Any) -> Any:
    cell = as_text(cell) if isinstance(cell, list | dict) else cell
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


def _typeset(cell: str) -> str:
    if isinstance(cell, Place) and cell.startswith("2^"):
        return f"$2^{{{cell[2:].rstrip('*')}}}$" + "*" * cell.endswith("*")
    text = "".join(" " if unicodedata.category(c) == "Cc" else LATEX.get(c, c) for c in cell)
    text = re.sub(r"(?<![^ \[])-(?=\d)", "$-$", text).replace("--", "-{}-{}")
    return "{}" * text.lstrip().startswith(("[", "*")) + text  # or it would belong to the row before
