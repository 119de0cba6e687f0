"""Progress on standard error: bars on a terminal, and plain lines elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column

from lbsearch.execution import tasks


@contextmanager
def shown(wanted: bool) -> Iterator[tasks.Progress]:
    console = Console(stderr=True)
    if not wanted:
        yield tasks.silent
    elif console.is_terminal or console.is_jupyter:
        remark = TextColumn("{task.fields[remark]}", markup=False, table_column=Column(no_wrap=True, ratio=1))
        stage = TextColumn("{task.description}", markup=False)
        columns = stage, BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), remark
        with Progress(
            *columns, console=console, expand=True, refresh_per_second=4, redirect_stdout=False
        ) as bars:
            yield _bars(bars)
    else:
        yield _lines(console)


def _bars(bars: Progress) -> tasks.Progress:
    stages: dict[str, TaskID] = {}

    def show(stage: str, done: int, total: int, remark: str) -> None:
        if stage not in stages:
            stages[stage] = bars.add_task(stage, total=total, remark=remark)
        bars.update(stages[stage], completed=done, total=total, remark=remark)

    return show


def _lines(console: Console) -> tasks.Progress:
    def show(stage: str, done: int, total: int, remark: str) -> None:
        if done == total or done % max(total // 5, 1) == 0:
            console.out(f"{stage} {done}/{total} {remark}".rstrip(), highlight=False)

    return show
