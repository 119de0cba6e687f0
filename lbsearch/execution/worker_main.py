"""The program of a worker process. Jobs come on standard input, and messages go to standard output."""

import ctypes
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cloudpickle
from numba.core import event

from lbsearch.execution.fingerprint import require
from lbsearch.execution.heartbeat import HEARTBEAT

BEAT = 0.2  # seconds
PR_SET_PDEATHSIG = 1


def main() -> None:
    if sys.platform == "linux":  # this ends even compiled code, which the check in `_beat` cannot
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.name == "posix":
        _end_children_with_this_process()
    jobs, messages, lock = open(os.dup(0), "rb"), open(os.dup(1), "wb"), threading.Lock()  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a learner prints goes to standard error

    def send(kind: str, content: Any = None) -> None:
        with lock:
            try:
                pickle.dump((kind, content), messages)
                messages.flush()
            except OSError:
                os._exit(1)

    HEARTBEAT.announce = lambda suspect: send("running", suspect)
    event.register("numba:run_pass", _Compiling())
    threading.Thread(target=_beat, args=(send, os.getppid()), daemon=True).start()
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            send("done", _outcome(*pickle.load(jobs)))


def _end_children_with_this_process() -> None:
    """A shell waits on a pipe that only this process holds, and then kills the whole process group."""
    waits, held = os.pipe()
    subprocess.Popen(["/bin/sh", "-c", "read _; kill -9 0"], stdin=waits, stdout=subprocess.DEVNULL)
    os.close(waits)
    os.register_at_fork(after_in_child=lambda: os.dup2(2, held))


def _beat(send: Callable[[str], None], parent: int) -> None:
    last = HEARTBEAT.read()
    while os.getppid() == parent:
        time.sleep(BEAT)
        if (now := HEARTBEAT.read()) != last:
            send("progress")
        last = now
    os._exit(1)


class _Compiling(event.Listener):
    """Compiling is progress."""

    def on_start(self, _: Any) -> None:
        HEARTBEAT.beats += 1

    on_end = on_start


def _outcome(versions: dict[str, str], call: bytes) -> bytes:
    """The pickled result, or the error."""
    try:
        HEARTBEAT.reset()
        require(versions)
        task, args = pickle.loads(call)
        return cloudpickle.dumps(task(*args))
    except Exception as error:
        error.add_note("In the worker:\n" + "".join(traceback.format_exception(error)))
        return cloudpickle.dumps(error)
    finally:
        sys.stdout.flush()


if __name__ == "__main__":
    main()
