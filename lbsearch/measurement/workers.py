"""Where tasks run. A task's numbers depend on its seeds alone, so the choice changes no result."""

import math
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import loky

from lbsearch.errors import InputError, PluginError
from lbsearch.limits import whole
from lbsearch.measurement.notation import duration, number
from lbsearch.measurement.running import cluster, fingerprint
from lbsearch.measurement.running.crew import Crew, Job, timed
from lbsearch.measurement.running.journal import Journal
from lbsearch.measurement.running.warming import warm_up
from lbsearch.plugin.base import Learner

MAX_WORKERS = 1024
PATIENCE = 120.0  # seconds

Progress = Callable[[str, int, int, str], None]  # stage, done, total, remark


def silent(stage: str, done: int, total: int, remark: str) -> None:
    """Shows no progress."""


class Tasks:
    """Work for worker processes, or for this one if there is no `submit`.

    Iterating gives (tag, result) as tasks finish, and goes on through any that are added meanwhile.
    A third party's learner may crash or loop for ever, so even a single worker is then another process.
    """

    def __init__(
        self,
        submit: Callable[[Job], Future] | None = None,
        workers: int = 1,
        patience: float = PATIENCE,
        journal: Journal | None = None,
        always_submit: bool = False,
    ):
        self.workers = workers
        self.seconds = 0.0  # that the task which was given last took
        self._submit, self._always_submit = submit, always_submit
        self._patience, self._journal = patience, journal
        self._here: deque[tuple[Any, str | None, Callable[[], tuple[Any, float]]]] = deque()
        self._running: dict[Future, tuple[Any, str | None]] = {}

    def add(self, tag: Any, task: Callable[..., Any], *args: Any) -> None:
        plugins, key = fingerprint.plugin_classes(args), None
        if self._journal:
            key = fingerprint.digest((fingerprint.versions(), task, args))
            if stored := self._journal.get(key):
                self._here.append((tag, None, lambda: stored))
                return
        foreign = any(issubclass(one, Learner) and not fingerprint.is_built_in(one) for one in plugins)
        if self._submit and (foreign or self._always_submit):
            job = Job(
                fingerprint.versions(plugins), _packed(task, args), self._patience if foreign else math.inf
            )
            self._running[self._submit(job)] = tag, key
        else:
            self._here.append((tag, key, partial(timed, task, args)))

    def warm(self, learners: Iterable[Learner]) -> None:
        """Let a spare worker compile these. Nothing waits for it, and tasks meet any fault themselves."""
        own = [one for one in learners if fingerprint.is_built_in(type(one)) and "episodic" in one.settings]
        if own and self._submit and self.workers > 1:
            self._submit(Job(fingerprint.versions(), _packed(warm_up, (own,)), math.inf))

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        while self._here or self._running:
            if self._here:
                tag, key, run = self._here.popleft()
                outcome = run()
            else:
                future = wait(self._running, return_when=FIRST_COMPLETED).done.pop()
                (tag, key), outcome = self._running.pop(future), _unpacked(future)
            if self._journal and key:
                self._journal.put(key, outcome)
            result, self.seconds = outcome
            yield tag, result


def worker_count(workers: int | str | None) -> int:
    """By default, the cores that this process may use. 0 keeps all work in this process, for a debugger."""
    return loky.cpu_count() if workers is None else whole("workers", number(workers), 0, MAX_WORKERS)


def patience_seconds(patience: float | str | None) -> float:
    return PATIENCE if patience is None else duration("patience", patience)


@contextmanager
def open_tasks(
    workers: int,
    patience: float = PATIENCE,
    journal: Path | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Iterator[Tasks]:
    """Worker processes get classes from scripts, notebooks and plugin files by value."""
    kept = Journal(journal) if journal else None
    if scheduler is not None:
        waiting = partial(progress, "waiting for a dask worker", 0, 1, "")
        with cluster.connected(scheduler, waiting) as (submit, count):
            yield Tasks(submit, count, patience, kept, always_submit=True)
    elif workers == 0:
        yield Tasks(journal=kept)
    else:
        crew, threads = Crew(), ThreadPoolExecutor(workers)
        try:
            yield Tasks(lambda job: threads.submit(crew.run, job), workers, patience, kept, workers > 1)
        finally:
            crew.dismiss()
            threads.shutdown(cancel_futures=True)


def _packed(task: Callable[..., Any], args: tuple) -> bytes:
    try:
        return cloudpickle.dumps((task, args))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"a plugin cannot be sent to a worker process: {error}. Make that object inside the method "
            "that uses it, or use 0 workers"
        ) from None


def _unpacked(future: Future) -> tuple[Any, float]:
    try:
        outcome = pickle.loads(future.result())
    except PluginError:
        raise
    except Exception as error:  # a task's own errors come as its outcome
        raise OSError(
            f"the workers or their scheduler were lost ({error!r}). The same command goes on from here"
        ) from error
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
