"""Any JAX environment behind the host interface, for scores, records and play."""

import threading
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from cachetools import LRUCache, cached
from jax import Array
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.envs.core.host_env import HostEnv, HostStep
from coachbox.envs.core.jax_env import JaxEnv, Outcome, greedy_scores
from coachbox.envs.core.masks import legal_agents
from coachbox.envs.core.picture import paint
from coachbox.envs.core.spec import Observations, Sight, checked_actions
from coachbox.runlog.records.scene import Scene

_RESET, _STEP, _LOOK_AHEAD = range(3)
"""Separate streams of keys, so that looking ahead can't reveal the real step's randomness."""


class CompiledEnv:
    """A `JaxEnv` compiled for the CPU. It holds no episode, so any number may share it."""

    def __init__(self, env: JaxEnv[Any]) -> None:
        self.env = env
        on_cpu = jax.sharding.SingleDeviceSharding(jax.local_devices(backend="cpu")[0])
        self.reset, self.step, self.action_scores, self.scripted_actions = (
            jax.jit(function, in_shardings=on_cpu, out_shardings=on_cpu)
            for function in (self._reset, self._step, self._action_scores, env.scripted_actions)
        )

    def _reset(self, seed: Array) -> tuple[Any, Sight]:
        state = self.env.reset(_key(seed, _RESET, 0))
        return state, self._sight(state)

    def _step(
        self, state: Any, actions: Array, seed: Array, steps: Array
    ) -> tuple[Any, Outcome, Sight]:
        state, outcome = self.env.step(state, actions, _key(seed, _STEP, steps))
        return state, outcome, self._sight(state)

    def _sight(self, state: Any) -> Sight:
        return self.env.sight(state)._replace(state=None)

    def _action_scores(self, state: Any, seed: Array, steps: Array) -> Array | None:
        return greedy_scores(self.env, state, _key(seed, _LOOK_AHEAD, steps))


class HostedEnv(HostEnv):
    """One episode at a time of a `JaxEnv`, on the CPU whatever the default device is.

    To open many of one environment and compile it once, give each the same `CompiledEnv`.
    """

    def __init__(self, env: JaxEnv[Any] | CompiledEnv) -> None:
        self._compiled = env if isinstance(env, CompiledEnv) else CompiledEnv(env)
        self.env = self._compiled.env
        self.spec = self.env.spec
        self.backend = self.env.backend
        self.frames_per_second = self.env.frames_per_second
        self._state: Any = None
        self._sight = Sight(None)
        self._seed = np.zeros(2, np.uint32)
        self._steps = 0

    def reset(self, seed: int) -> Observations:
        # JAX would drop the upper half of a plain integer.
        self._seed = np.array(divmod(int(seed) % 2**64, 2**32), np.uint32)
        self._steps = 0
        self._state, sight = self._compiled.reset(self._seed)
        self._sight = _to_numpy(sight)
        return self._sight.observations

    def step(self, actions: NDArray[Any]) -> HostStep:
        mover = self.seat()
        self._state, *results = self._compiled.step(
            self._started(), self._checked(actions), self._seed, np.uint32(self._steps)
        )
        self._steps += 1
        outcome, self._sight = _to_numpy(results)
        rewards = outcome.reward.astype(np.float32).reshape(-1)
        return HostStep(
            self._sight.observations,
            reward=float(rewards[mover] if self.spec.seats > 1 else rewards.mean()),
            terminated=bool(outcome.terminated),
            truncated=bool(outcome.truncated),
            success=bool(outcome.success),
            rewards=rewards if self.spec.reward_count > 1 else None,
        )

    def legal_actions(self) -> NDArray[np.bool_] | None:
        return None if self._sight.masks is None else np.array(self._sight.masks, np.bool_)

    def seat(self) -> int:
        return 0 if self._sight.seat is None else int(self._sight.seat)

    def seats_out(self) -> NDArray[np.bool_] | None:
        return None if self._sight.seats_out is None else np.array(self._sight.seats_out, np.bool_)

    def action_scores(self) -> NDArray[np.float64] | None:
        scores = self._compiled.action_scores(self._started(), self._seed, np.uint32(self._steps))
        return None if scores is None else np.array(scores, np.float64)

    def scripted_actions(self) -> NDArray[Any] | None:
        actions = self._compiled.scripted_actions(self._started())
        return None if actions is None else np.array(actions)

    def overview(self) -> dict[str, float]:
        return self.env.overview(_to_numpy(self._started()))

    def scene(self) -> Scene | None:
        return self.env.scene(_to_numpy(self._started()))

    def render(self) -> NDArray[np.uint8] | None:
        scene = self.scene()
        return self.env.render(_to_numpy(self._started())) if scene is None else paint(scene)

    def has_renderer(self) -> bool:
        return getattr(self.env.render, "__func__", None) is not JaxEnv.render

    def _started(self) -> Any:
        if self._sight.observations is None:
            raise RuntimeError("no episode has begun; call reset first")
        return self._state

    def _checked(self, actions: NDArray[Any]) -> NDArray[Any]:
        """Check actions here, since compiled code can't raise and would misread an invalid one."""
        actions = checked_actions(actions, self.spec)
        if self._sight.masks is not None:
            allowed = legal_agents(actions, self._sight.masks)
            if not allowed.all():
                raise ValueError(f"action {actions[~allowed][0]} is not legal now")
        return actions


def hosted(config: EnvConfig, create: Callable[[EnvConfig], JaxEnv[Any]]) -> HostEnv:
    """`create(config)` as a host environment. Equal configs share it and its compiled code."""
    return HostedEnv(_compiled(config, create))


@cached(
    LRUCache(maxsize=16),
    key=lambda config, _: (type(config), config.model_dump_json()),  # A config may hold a dict.
    lock=threading.Lock(),
)
def _compiled(config: EnvConfig, create: Callable[[EnvConfig], JaxEnv[Any]]) -> CompiledEnv:
    with jax.default_device(jax.local_devices(backend="cpu")[0]):
        return CompiledEnv(create(config))


def _key(seed: Array, stream: int, steps: Array | int) -> Array:
    # Named, so that a record replays whichever generator is the default.
    key = jax.random.wrap_key_data(seed, impl="threefry2x32")
    return jax.random.fold_in(jax.random.fold_in(key, stream), steps)


def _to_numpy(tree: Any) -> Any:
    return jax.tree.map(np.array, tree)
