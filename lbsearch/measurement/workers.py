"""Where tasks run. A task's numbers depend on its seeds alone, so the choice changes no result."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from typing import Any

import loky

from lbsearch.limits import whole
from lbsearch.measurement.notation import number

MAX_WORKERS = 1024
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Progress = Callable[[str, int, int, str], None]  # stage, done, total, remark


def silent(stage: str, done: int, total: int, remark: str) -> None:
    """Shows no progress."""


class Tasks:
    """Work for an executor, or for this process if there is none.

    Iterating gives (tag, result) as tasks finish, and goes on through any that are added meanwhile.
    """

    def __init__(self, executor: Executor | None = None):
        self._executor = executor
        self._waiting: deque[tuple[Any, Callable[..., Any], tuple]] = deque()
        self._running: dict[Future, Any] = {}

    def add(self, tag: Any, task: Callable[..., Any], *args: Any) -> None:
        if self._executor is None:
            self._waiting.append((tag, task, args))
        else:
            self._running[self._executor.submit(task, *args)] = tag

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        while self._waiting:
            tag, task, args = self._waiting.popleft()
            yield tag, task(*args)
        while self._running:
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                yield self._running.pop(future), future.result()


def worker_count(workers: int | None) -> int:
    """By default, the cores that this process may use."""
    return loky.cpu_count() if workers is None else whole("workers", number(workers), high=MAX_WORKERS)


@contextmanager
def open_tasks(workers: int) -> Iterator[Tasks]:
    """Worker processes get classes from scripts, notebooks and plugin files by value."""
    if workers == 1:
        yield Tasks()
        return
    pool = loky.ProcessPoolExecutor(workers, env=ONE_THREAD)
    try:
        yield Tasks(pool)
    finally:
        pool.shutdown(kill_workers=True)
