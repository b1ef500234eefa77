"""Changing one thing about a host environment."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.envs.adapters.adapted import AdaptedEnv
from coachbox.envs.core.host_env import Departures, Ending, HostEnv, HostStep
from coachbox.envs.core.spec import EnvSpec, Observations
from coachbox.runlog.records.scene import Scene
from coachbox.runlog.records.tabletop import Tabletop


class Wrapper(AdaptedEnv):
    """Passes everything through. A subclass changes `_started` and `_stepped`."""

    def __init__(self, env: HostEnv) -> None:
        self._env = env
        self.spec: EnvSpec = env.spec
        self.backend = env.backend
        self.frames_per_second = env.frames_per_second

    def reset(self, seed: int) -> Observations:
        return self._started(self._env.reset(seed))

    def restart(self, seed: int) -> Observations:
        env = self._env
        return self._started(env.restart(seed) if isinstance(env, AdaptedEnv) else env.reset(seed))

    def step(self, actions: NDArray[Any]) -> HostStep:
        step = self._env.step(actions)
        if self._env.spec.has_goal:
            self._succeeded({"success": step.success})
        return self._stepped(step)

    def legal_actions(self) -> NDArray[np.bool_] | None:
        return self._env.legal_actions()

    def seat(self) -> int:
        return self._env.seat()

    def seats_out(self) -> NDArray[np.bool_] | None:
        return self._env.seats_out()

    def present(self) -> NDArray[np.bool_] | None:
        return self._env.present()

    def departures(self) -> Departures | None:
        return self._env.departures()

    def shaped_rewards(self) -> NDArray[np.float32] | None:
        return self._env.shaped_rewards()

    def action_scores(self) -> NDArray[np.float64] | None:
        return self._env.action_scores()

    def scripted_actions(self) -> NDArray[Any] | None:
        return self._env.scripted_actions()

    def ending(self) -> Ending | None:
        return self._env.ending()

    def tabletop(self, seat: int | None) -> Tabletop | None:
        return self._env.tabletop(seat)

    def overview(self) -> dict[str, float]:
        return self._env.overview()

    def scene(self) -> Scene | None:
        return self._env.scene()

    def render(self) -> NDArray[np.uint8] | None:
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def _started(self, observations: Observations) -> Observations:
        return observations

    def _stepped(self, step: HostStep) -> HostStep:
        return step


class TimeLimit(Wrapper):
    """Truncates an episode that has not ended after `max_steps`."""

    def __init__(self, env: HostEnv, max_steps: int) -> None:
        super().__init__(env)
        self._max_steps = self._left = max_steps

    def _started(self, observations: Observations) -> Observations:
        self._left = self._max_steps
        return observations

    def _stepped(self, step: HostStep) -> HostStep:
        self._left -= 1
        return step if self._left > 0 or step.terminated else step._replace(truncated=True)
