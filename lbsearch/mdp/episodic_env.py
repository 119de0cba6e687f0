"""A Gymnasium environment over a function that begins an episode and one that takes a step."""

from collections.abc import Callable
from typing import Any

try:
    import gymnasium
except ImportError as error:
    raise ImportError("this needs Gymnasium: pip install gymnasium") from error


class EpisodicEnv(gymnasium.Env):
    """Observations are states, info["step"] is the steps taken, and the horizon truncates."""

    def __init__(
        self,
        states: int,
        actions: int,
        horizon: int,
        begin: Callable[[], int],
        take_step: Callable[[int], tuple[int, float]],
    ):
        self.observation_space = gymnasium.spaces.Discrete(states)
        self.action_space = gymnasium.spaces.Discrete(actions)
        self.horizon, self._begin, self._take_step, self._step = horizon, begin, take_step, horizon

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        state, self._step = self._begin(), 0
        return state, {"step": 0}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._step == self.horizon:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        state, reward = self._take_step(int(action))
        self._step += 1
        return state, reward, False, self._step == self.horizon, {"step": self._step}
