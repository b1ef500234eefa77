"""The bases of adapters and wrappers of host environments, and a time limit."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import isfunction
from typing import Any

from numpy.typing import NDArray

from coachbox.envs.core.host_env import HostEnv, HostStep
from coachbox.envs.core.spec import EnvSpec, Observations


class AdaptedEnv(HostEnv):
    """A host environment that wraps another library's environment, or one of ours."""

    def restart(self, seed: int) -> Observations:
        """Like `reset`, but it may keep its random generator where reseeding is slow."""
        return self.reset(seed)

    def attribute(self, name: str) -> Any:
        """An attribute of the library's own environment, or None."""
        return None

    def _succeeded(self, info: Mapping[str, Any]) -> bool:
        """Read success from an info, and set `spec.has_goal` the first time that one reports it."""
        success = info.get("is_success", info.get("success"))
        if success is not None and not self.spec.has_goal:
            self.spec = replace(self.spec, has_goal=True)
        return bool(success)


def forward_methods(wrapper: object, interface: type, target: Callable[[str], object]) -> None:
    """Set each optional method of `interface` to `target(name)`, unless the wrapper overrides it.

    So a method that is added to an interface passes through every wrapper.
    """
    for name, default in vars(interface).items():
        if isfunction(default) and getattr(type(wrapper), name) is default:
            setattr(wrapper, name, target(name))


class Wrapper(AdaptedEnv):
    """Passes every call through. A subclass overrides `_started` and `_stepped`."""

    def __init__(self, env: HostEnv) -> None:
        self._env = env
        self.spec: EnvSpec = env.spec
        self.backend = env.backend
        self.frames_per_second = env.frames_per_second
        forward_methods(self, HostEnv, lambda name: getattr(env, name))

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
