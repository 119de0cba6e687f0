"""Which plugin this process is running, and whether it is getting anywhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lbsearch.env import Environment
from lbsearch.execution.fingerprint import is_built_in
from lbsearch.plugin import Plugin, culprit


class Suspect(NamedTuple):
    """The plugin to name if the process ends."""

    name: str
    failing: str | None  # what it fails to do if it is silent. None for a built-in one, which is not timed.


class Heartbeat:
    """A worker passes it on, so that a plugin can be named even after it has ended the process."""

    def __init__(self) -> None:
        self.announce: Callable[[Suspect | None], None] | None = None
        self.beats = 0
        self._suspects: dict[tuple[int, int, int | None], tuple[Suspect, Plugin, Plugin | None]] = {}
        self._suspect: Suspect | None = None
        self._env: Environment | None = None

    def reset(self) -> None:
        """Called before each job."""
        self._suspects, self._suspect, self._env = {}, None, None

    def enter(self, learner: Plugin, horizon: int, family: Plugin, env: Environment | None) -> None:
        """Called before a learner's code runs on. Episodes played in `env` count as progress."""
        if self.announce:
            self._env = env
            self._name(self._find(learner, horizon, family))

    @contextmanager
    def inside(self, plugin: Plugin, horizon: int | None) -> Iterator[None]:
        """Around a call of any other plugin."""
        before = self._suspect
        try:
            if self.announce:
                self._name(self._find(plugin, horizon, None))
            yield
        finally:
            self._name(before)

    def read(self) -> tuple[int, int]:
        """A value that changes with any progress."""
        env = self._env
        return self.beats, env.episodes if env else 0

    def _find(self, plugin: Plugin, horizon: int | None, family: Plugin | None) -> Suspect:
        if (key := (id(plugin), id(family), horizon)) not in self._suspects:
            failing = "gave no first recommendation, or played no episode" if family else "gave no answer"
            suspect = Suspect(culprit(plugin, horizon, family), None if is_built_in(plugin) else failing)
            self._suspects[key] = suspect, plugin, family  # which keeps their ids from being used again
        return self._suspects[key][0]

    def _name(self, suspect: Suspect | None) -> None:
        self.beats += 1
        if self.announce and suspect is not self._suspect:
            self._suspect = suspect
            self.announce(suspect)


HEARTBEAT = Heartbeat()
