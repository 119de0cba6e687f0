"""The self-contained HTML report. It has no script, and refers to no other file."""

import re
from collections.abc import Sequence
from functools import cache

import jinja2
from markupsafe import Markup

from lbsearch.certificates.statement import exact
from lbsearch.limits import power_text
from lbsearch.measurement.schema import Measurement
from lbsearch.plugin.fields import as_text
from lbsearch.report import contents, diagram, tables, wording
from lbsearch.report.construction import MAX_ACTIONS
from lbsearch.report.contents import Stored


def render(studies: Sequence[Stored]) -> str:
    """The page of one study, finished or not, of a sweep, or of several side by side."""
    results = contents.labelled(studies)
    template = _templates().get_template("several.html" if len(results) > 1 else "one.html")
    return template.render(studies=studies, results=results, sections=contents.sections(studies))


def fragment(results: Sequence[Measurement]) -> str:
    """What a notebook shows. It has no style sheet, which would spread to the whole notebook."""
    study = Stored("", results)
    drawings = contents.sections([study])["growth"] if results[1:] else contents.growth(results[0])
    template = _templates().get_template("notebook.html")
    return template.render(results=contents.labelled([study]), drawings=drawings)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("lbsearch.report")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.globals.update(tables=tables, wording=wording, diagram=diagram, max_actions=MAX_ACTIONS)
    templates.filters.update(
        text=as_text, exact=exact, power=power_text, raised=_raised, paragraphs=_paragraphs
    )
    return templates


def _raised(text: str) -> Markup:
    """Escaped, with 2^20 as a power."""
    return Markup(re.sub(r"\b2\^(\d+)", r"2<sup>\1</sup>", str(Markup.escape(text))))


def _paragraphs(docstring: str) -> list[Markup]:
    """Escaped, with `names` as code."""
    parts = re.split(r"\n\s*\n", str(Markup.escape(docstring)))
    return [Markup(re.sub(r"`(\w+)`", r"<code>\1</code>", part)) for part in parts]
