"""Choose among several families, by a few trials of each. The best then gets a whole study."""

from collections.abc import Mapping
from dataclasses import replace

from lbsearch.errors import InputError
from lbsearch.execution.tasks import Progress, Tasks, silent
from lbsearch.measurement.schema import Scouted
from lbsearch.search.deadline import Deadline
from lbsearch.search.loop import Search
from lbsearch.search.polishing import best_of, rescored
from lbsearch.search.study import Study

TRIALS = 8  # of each family. The study's own number plays no part, so more trials keep the choice.


def scout(studies: Mapping[str, Study], tasks: Tasks, progress: Progress) -> list[Scouted]:
    """The best comes first."""
    rows, running = [], []
    for done, (name, study) in enumerate(studies.items()):
        progress("scouting", done, len(studies), name)
        short = replace(study, file=study.file.model_copy(update={"trials": TRIALS}))
        try:
            history = Search(short, None, tasks, silent).run(Deadline())
        except InputError as error:
            tasks.discard()
            rows.append(Scouted(family=name, reason=str(error)))
            continue
        complete = [trial for trial in history if trial.summary.state == "complete"]
        best = max((trial.summary for trial in complete), key=lambda one: one.objective or 0)
        rows.append(Scouted(family=name, **best.model_dump(include={"objective", "slope", "censored"})))
        running += (
            [(name, one) for one in rescored(study, complete, tasks)] if study.objective.uses_bounds else []
        )
    progress("scouting", len(studies), len(studies), "")
    if all(row.reason for row in rows):
        raise InputError(f"no family could be searched. Of {rows[0].family}: {rows[0].reason}")
    first = running and running[best_of(study.objective, [one for _, one in running])][0]
    return sorted(rows, key=lambda row: (row.family != first, bool(row.reason), -(row.objective or 0)))
