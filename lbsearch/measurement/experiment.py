"""Everything that fixes a measurement's numbers."""

import math
from dataclasses import dataclass, replace
from typing import Any

from lbsearch.errors import InputError
from lbsearch.limits import MAX_REPLICATES, power_text
from lbsearch.measurement.notation import Epsilon
from lbsearch.measurement.options import Options
from lbsearch.measurement.portfolio import Entry, portfolio
from lbsearch.measurement.problem import Point, Problem
from lbsearch.plugin import fields
from lbsearch.plugin.base import Family, Learner
from lbsearch.plugin.registry import Registry


@dataclass(frozen=True)
class Experiment:
    family: Family
    horizons: tuple[int, ...]  # rising
    entries: tuple[Entry, ...]
    epsilon: Epsilon
    delta: float
    replicates: int
    seed: int
    max_episodes: int

    @classmethod
    def of(cls, family: Family, options: Options, registry: Registry) -> "Experiment":
        """From the options that were given, and the family's own for the rest."""
        declared = Options.checked(
            {key: getattr(family, key) for key in ("horizons", "epsilon", "max_episodes")}
        )
        horizons = declared.horizons if options.horizons is None else options.horizons
        if not horizons:
            raise InputError("horizons is empty; list at least one")
        experiment = cls(
            family,
            tuple(horizons),
            tuple(portfolio(registry, options.learners, options.compare)),
            options.epsilon or declared.epsilon,
            options.delta,
            options.replicates,
            options.seed,
            options.max_episodes or declared.max_episodes or Family.max_episodes,
        )
        return experiment if "replicates" in options.model_fields_set else experiment.with_enough_replicates()

    def with_enough_replicates(self) -> "Experiment":
        """With at least three failures allowed, which a small delta needs more replicates for."""
        return replace(self, replicates=min(max(self.replicates, math.ceil(3 / self.delta)), MAX_REPLICATES))

    @property
    def points(self) -> list[Point]:
        epsilons = {h: self.epsilon.at(h) for h in self.horizons}
        first = epsilons[self.horizons[0]]
        return [
            Point(self.family, h, e, self.delta, self.max_episodes, first / e) for h, e in epsilons.items()
        ]

    @property
    def contenders(self) -> dict[str, Learner]:
        return {entry.label: entry.learner for entry in self.entries if entry.contends}

    def check_learners(self) -> None:
        """Refuse learners and sizes that cannot answer the question."""
        if self.replicates * self.delta < 1:
            raise InputError(
                f"{self.replicates} replicates cannot show a failure rate of delta = {self.delta:g}; "
                f"use at least {math.ceil(1 / self.delta)}, or raise delta"
            )
        for entry in self.entries:
            reach, needed = entry.learner.max_horizon, self.horizons[-1 if entry.contends else 0]
            if reach < needed:
                mend = "list it under `compare`, or use" if entry.contends else "use"
                raise InputError(
                    f"learner {entry.label!r} stops at H = {power_text(reach)}, short of "
                    f"{power_text(needed)}; {mend} shorter horizons"
                )

    def check_family(self) -> list[Problem]:
        """Build and solve some instances at every horizon, so that no run fails on them later."""
        problems = [Problem(point) for point in self.points]
        for problem in problems:
            problem.check()
        return problems

    def check(self) -> None:
        self.check_learners()
        problems = self.check_family()
        spans = [problem.briefing.reward_bound - problem.briefing.reward_floor for problem in problems]
        if all(problem.point.epsilon >= max(span, 1) for problem, span in zip(problems, spans, strict=True)):
            raise InputError(
                f"epsilon is {self.epsilon.recorded()}, but must lie in (0, {max(*spans, 1):g}), "
                "the range of the total reward"
            )

    def identity(self) -> dict[str, Any]:
        """The settings as JSON: equal settings give equal results."""
        learners = {
            entry.label: [fields.full_name(entry.learner), entry.role, fields.values(entry.learner)]
            for entry in self.entries
        }
        plain = {
            key: getattr(self, key) for key in ("horizons", "delta", "replicates", "seed", "max_episodes")
        }
        named = {"family": fields.full_name(self.family), "parameters": fields.values(self.family)}
        return fields.recorded(named | plain | {"epsilon": self.epsilon.recorded(), "learners": learners})
