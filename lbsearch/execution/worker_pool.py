"""Worker processes under supervision.

A process pool can tell that some worker died. To name the plugin that ended it, or to stop one that loops
for ever, each worker needs a line of its own to the thread that gave it its job.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any, NamedTuple

from lbsearch.errors import PluginError
from lbsearch.execution.heartbeat import Suspect

ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
TICK = 0.5  # seconds. Silence is counted in ticks, so the time for which a machine sleeps does not count.


class Job(NamedTuple):
    versions: dict[str, str]  # that the worker must have
    call: bytes  # the task and its arguments, pickled
    patience: float  # the seconds for which a third party's plugin may make no progress


class Died(PluginError):
    """A worker process ended in the middle of a job."""


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for the main process, which then ends the workers
        )
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def run(self, job: Job) -> bytes:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # it has ended, as the next message says
            pickle.dump((job.versions, job.call), self._process.stdin)
            self._process.stdin.flush()
        suspect: Suspect | None = None
        silence = 0.0
        while not (suspect and suspect.failing) or silence < job.patience:
            try:
                kind, content = self._messages.get(timeout=TICK)
            except queue.Empty:
                silence += TICK
                continue
            if kind == "done":
                return content
            if kind == "ended":
                how = signal.strsignal(-content) if content < 0 else f"exit status {content}"
                raise Died(f"{suspect.name if suspect else 'a task'} ended its worker process ({how})")
            suspect, silence = content if kind == "running" else suspect, 0.0
        raise PluginError(
            f"{suspect.name} was stopped after {job.patience:g} s in which it {suspect.failing}. "
            "If it is only slow, raise --patience"
        )

    def kill(self) -> None:
        """With the processes that its plugins started."""
        if os.name == "posix" and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        with suppress(OSError), self._process, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(self._process.stdout))
        self._messages.put(("ended", self._process.wait()))


class WorkerPool:
    """One worker for each thread that runs jobs."""

    def __init__(self) -> None:
        self._workers: dict[threading.Thread, Worker] = {}
        self._lock, self._dismissed = threading.Lock(), False

    def run(self, job: Job) -> bytes:
        """A worker may have been killed from outside, so a task is blamed only if a second one dies."""
        with suppress(Died):
            return self._attempt(job)
        return self._attempt(job)

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            for worker in self._workers.values():
                worker.kill()

    def _attempt(self, job: Job) -> bytes:
        thread = threading.current_thread()
        with self._lock:
            if self._dismissed:
                raise Died("the workers were dismissed")
            worker = self._workers[thread] = self._workers.get(thread) or Worker()
        try:
            return worker.run(job)
        except PluginError:
            with self._lock:
                self._workers.pop(thread).kill()
            raise
