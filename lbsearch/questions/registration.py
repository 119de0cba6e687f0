"""Offers the settings, criteria and rules of this folder, as any plugin would."""

from lbsearch.plugin.hooks import discover, hookimpl
from lbsearch.questions.criteria import Criterion
from lbsearch.questions.rule import Rule
from lbsearch.questions.setting import Setting


@hookimpl
def lbsearch_settings() -> list[type]:
    return discover(__package__, Setting)


@hookimpl
def lbsearch_criteria() -> list[type]:
    return discover(__package__, Criterion)


@hookimpl
def lbsearch_rules() -> list[type]:
    return discover(__package__, Rule)
