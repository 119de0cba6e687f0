"""What a task's plugins read besides its arguments. A stored result stands only while that is unchanged.

A family is known by the tables that it really gives. Any other plugin is known by the files and the
environment variables that it reads; `fingerprint.state_of` covers its code and the variables of its modules.
"""

import hashlib
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lbsearch.errors import PluginError
from lbsearch.plugin import culprit
from lbsearch.plugin.loading import is_library
from lbsearch.seeding import seeded_globals

COMPILED = (".pyc", ".nbi", ".nbc", "__pycache__")  # caches of code, which is tracked by itself
SYSTEM = ("/proc/", "/sys/", "/dev/")
PRESENCE = "?"  # after a path: it was only asked whether it exists
GO_BETWEENS = ("os", "genericpath", "pathlib", "collections", "_collections_abc")  # by package
EVENTS = ("open", "sqlite3.connect", "exec", "os.listdir", "os.scandir")


class Inputs(NamedTuple):
    questions: list[str]  # that were put to the family
    files: dict[str, bool]  # from the current folder, and whether each was opened by its absolute path
    variables: list[str]
    digest: str  # of all their values, so that none is stored

    def hold(self, point: Any) -> bool:
        """Whether the plugins would read the same now."""
        instances = point.build()
        instances.ask_again(self.questions)
        paths = [os.path.abspath(path) if absolute else path for path, absolute in self.files.items()]
        variables = {name: os.environ.get(name) for name in self.variables}
        now = Reads({path: _file_digest(path) for path in paths}, variables)
        return self.digest == _inputs(instances.answers, now).digest


class Reads(NamedTuple):
    files: dict[str, str | None]  # a digest of each file's content, or of a folder's names
    variables: dict[str, str | None]


# By the learners' classes, over all their tasks, since they may keep what they have read.
_READS: dict[tuple[type, ...], Reads] = {}
_watching: list[Reads] = []
_hashing = threading.local()


def traced(task: Callable[..., Any], instances: Any, args: tuple, watched: list[type]) -> tuple[Any, Inputs]:
    """A task's result, and what it read. With no learner `watched`, that is the family's answers."""
    reads = _READS.setdefault(tuple(watched), Reads({}, {}))
    with _watch(reads) if watched else nullcontext():
        result = task(instances, *args)
    return result, _inputs(instances.answers, reads)


def agree(point: Any, known: dict[str, str], answers: Mapping[str, str]) -> None:
    """Add a family's `answers` to those that it gave before, and refuse it if any differs."""
    for question, answer in answers.items():
        if known.setdefault(question, answer) != answer:
            method, *index = question.split()
            what = f"instance {int(index[0], 16)}" if index else f"its `{method}`"
            raise PluginError(
                f"{culprit(point.family, point.horizon)} is not reproducible: {what} differs when "
                "it is built again. Seed any randomness from the index, keep no state, and leave the files "
                "that it reads alone while it runs"
            )


@contextmanager
def _watch(reads: Reads) -> Iterator[None]:
    """It also seeds the global generators, so that a learner that draws from them is reproducible."""
    _install_hooks()
    stat = os.stat

    def watched_stat(path: Any, *args: Any, **options: Any) -> os.stat_result:
        """Asking whether a file exists raises no audit event."""
        if not isinstance(path, int) and not getattr(_hashing, "is_on", False) and _caller_is_plugin():
            _note(path, PRESENCE)
        return stat(path, *args, **options)

    _watching.append(reads)
    os.stat = watched_stat
    try:
        with seeded_globals():
            yield
    finally:
        os.stat = stat
        _watching.clear()


def _inputs(answers: dict[str, str], reads: Reads) -> Inputs:
    digest = hashlib.sha256(json.dumps([answers, *reads], sort_keys=True).encode()).hexdigest()[:32]
    files = {os.path.relpath(path): os.path.isabs(path) for path in reads.files}
    return Inputs(sorted(answers), files, sorted(reads.variables), digest)


def _note(file: Any, mark: str = "") -> None:
    path, _hashing.is_on = os.path.normpath(os.fsdecode(file)), True
    try:
        if path.endswith(COMPILED) or path.startswith(SYSTEM) or is_library(Path(os.path.realpath(path))):
            return
        digest = _file_digest(path := path + mark)
        for reads in _watching:
            reads.files[path] = digest
    finally:
        _hashing.is_on = False


@cache
def _install_hooks() -> None:
    sys.addaudithook(_audit)
    os.environ.__class__ = _WatchedEnviron


def _audit(event: str, args: tuple) -> None:
    if not _watching or event not in EVENTS or getattr(_hashing, "is_on", False) or isinstance(args[0], int):
        return
    if event == "exec":  # a module that is imported from its bytecode opens no source
        if os.path.isfile(source := getattr(args[0], "co_filename", "")):
            _note(source)
    elif event in ("os.listdir", "os.scandir"):
        if not str(sys._getframe(1).f_globals.get("__name__")).startswith(("importlib", "_frozen_importlib")):
            _note(args[0] or ".")
    elif not (event == "open" and args[2] & os.O_WRONLY):
        _note(args[0])


class _WatchedEnviron(type(os.environ)):  # type: ignore[misc]
    def __getitem__(self, name: str) -> str:
        value = None
        try:
            return (value := super().__getitem__(name))
        finally:
            for reads in _watching if _watching and _caller_is_plugin() else ():
                reads.variables[name] = value


def _caller_is_plugin() -> bool:
    """Libraries look at many variables and files that bear on no result, such as the terminal's."""
    frame = sys._getframe(2)
    while (package := str(frame.f_globals.get("__name__")).partition(".")[0]) in GO_BETWEENS and frame.f_back:
        frame = frame.f_back
    return package not in {*sys.stdlib_module_names, "numba", "llvmlite", "numpy", "scipy", "lbsearch"}


def _file_digest(path: str) -> str | None:
    if path.endswith(PRESENCE):
        return str(os.path.exists(path.removesuffix(PRESENCE)))
    with suppress(OSError):
        if os.path.isdir(path):
            return hashlib.sha256(ascii(sorted(os.listdir(path))).encode()).hexdigest()
        if os.path.isfile(path):
            status = os.stat(path)
            return _read_digest(os.path.abspath(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return None


@lru_cache(256)
def _read_digest(path: str, *_status: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
