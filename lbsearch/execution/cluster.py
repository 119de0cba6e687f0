"""A dask.distributed cluster. Each thread of a dask worker supervises one worker process."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from lbsearch.errors import InputError
from lbsearch.execution import fingerprint
from lbsearch.execution.worker_pool import Job, WorkerPool

CONNECT_SECONDS = 10
_POOL = WorkerPool()  # of the dask worker that imports this; its processes end with it


@contextmanager
def connected(address: str, waiting: Callable[[], None]) -> Iterator[tuple[Callable[[Job], Future], int]]:
    """A way to submit jobs, and how many run at once. `waiting` is called if there is no worker yet."""
    try:
        import distributed
    except ImportError:
        raise InputError('--scheduler needs dask: pip install "lbsearch[dask]"') from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a dask scheduler at {address!r}: {error}") from None
    with client:
        if not client.nthreads():
            waiting()
            client.wait_for_workers(1)
        checks = client.run(fingerprint.require, fingerprint.versions(), on_error="return")
        for worker, fault in checks.items():
            if fault is not None and not isinstance(fault, OSError):  # one that has just died does no harm
                raise InputError(f"the dask worker at {worker} is refused: {fault}")
        executor = client.get_executor(pure=False)
        yield lambda job: executor.submit(_run, *job), max(sum(client.nthreads().values()), 1)


def _run(versions: dict[str, str], call: bytes, patience: float) -> bytes:
    return _POOL.run(Job(versions, call, patience))
