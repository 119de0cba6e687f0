"""Which learner this process is running, and whether it is getting anywhere."""

from collections.abc import Callable

from lbsearch.plugin.base import Family, Learner
from lbsearch.plugin.blame import describe
from lbsearch.plugin.environment import Environment


def culprit(learner: Learner, family: Family, horizon: int) -> str:
    return f"learner {describe(learner)} on {describe(family)} at H = {horizon}"


class Pulse:
    """A worker passes it on, so that a learner can be named even after it has ended the process."""

    def __init__(self) -> None:
        self.announce: Callable[[str], None] | None = None
        self.beats = 0
        self._running: tuple[Learner | None, Family | None, int] = (None, None, 0)
        self._env: Environment | None = None

    def enter(self, learner: Learner, family: Family, horizon: int, env: Environment | None) -> None:
        """Called before a learner's code runs on. Episodes played in `env` count as progress."""
        if self.announce is None:
            return
        self.beats, self._env = self.beats + 1, env
        if learner is not self._running[0] or family is not self._running[1] or horizon != self._running[2]:
            self._running = learner, family, horizon
            self.announce(culprit(learner, family, horizon))

    def read(self) -> tuple[int, int]:
        """A value that changes with any progress."""
        env = self._env
        return self.beats, env.episodes if env else 0


PULSE = Pulse()
