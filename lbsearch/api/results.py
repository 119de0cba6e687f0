"""Results as Python sees them, and their way to and from a folder."""

import os
from pathlib import Path
from typing import Any

from lbsearch.errors import unknown
from lbsearch.measurement.result import Measurement
from lbsearch.search import folder


class Result(Measurement):
    """Its attributes are the keys of result.json."""

    def rows(self, kind: str = "horizons") -> list[dict[str, Any]]:
        """Flat dicts, for pandas: "horizons" (the best learner), "learners", "replicates" or "trials"."""
        tables = {
            "horizons": lambda: [row.model_dump(exclude={"learners"}) for row in self.horizons],
            "learners": lambda: [
                {"horizon": row.horizon, "position": row.position, "learner": label}
                | value.model_dump(exclude={"unsettled"})
                for row in self.horizons
                for label, value in row.learners.items()
            ],
            "replicates": lambda: [dict(run) for run in self.runs],
            "trials": lambda: [
                _flat(trial.parameters) | trial.model_dump(exclude={"parameters"})
                for trial in (self.search.history if self.search else ())
            ],
        }
        if kind not in tables:
            raise unknown("kind of rows", kind, tables)
        return tables[kind]()

    def to_json(self) -> str:
        return self.model_dump_json(indent=2)

    def __repr__(self) -> str:
        return f"<Result of {self.family}. {self.statement}>"

    __str__ = __repr__


class Sweep(list[Result]):
    """One result for each combination of the swept parameters, on shared seeds."""

    def rows(self, kind: str = "horizons") -> list[dict[str, Any]]:
        """The rows of all the results, each with its parameters."""
        return [_flat(result.parameters) | row for result in self for row in result.rows(kind)]

    def to_json(self) -> str:
        return "[\n" + ",\n".join(result.to_json() for result in self) + "\n]"


def load(path: str | os.PathLike) -> Any:
    """The `Result` that `optimize` or `measure` left in a folder, or the `Sweep`."""
    results = [Result(**fields) for fields in folder.read(Path(path))]
    return Sweep(results) if len(results) > 1 else results[0]


def store(out: Path, result: Result | Sweep) -> None:
    from lbsearch.report import page  # matplotlib takes a while to import

    folder.save(out, result if isinstance(result, Sweep) else [result], result.to_json())
    folder.write(out / folder.REPORT, page.render(result[0] if isinstance(result, Sweep) else result))


def _flat(parameters: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in parameters.items():
        flat |= (
            {f"{name}[{i}]": item for i, item in enumerate(value)}
            if isinstance(value, list)
            else {name: value}
        )
    return flat
