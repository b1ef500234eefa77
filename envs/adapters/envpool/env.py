"""envpool's environments: in batches that it steps in its own threads, and singly."""

import os
import sys
import warnings
from random import Random
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from numpy.typing import NDArray

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.actions import ActionMap, reported_mask
from coachbox.envs.adapters.failures import UnsupportedError, explained, unknown_id
from coachbox.envs.adapters.observations import ObservationMap
from coachbox.envs.core.host_env import LOST_LIFE, HostEnv, HostStep
from coachbox.envs.core.masks import never_empty
from coachbox.envs.core.space_json import native_spaces
from coachbox.envs.core.spec import EnvSpec, Observations, Sight
from coachbox.envs.core.vector_env import VectorEnv, VectorStep
from coachbox.envs.vector.info_totals import InfoTotals
from coachbox.envs.vector.sights import leafwise, require_finite, take_rows, with_rows
from coachbox.envs.vector.worker_process import IN_WORKER

_FOR_TRAINING = ("episodic_life", "reward_clip")
"""coachbox applies these itself, so that the pool plays whole games with their true rewards."""
_RESERVED = frozenset({"num_envs", "batch_size", "seed", "env_seed", "env_type", "render_mode"})
"""The arguments that coachbox sets, which `env_kwargs` may not hold."""
_BOOKKEEPING = ("env_id", "players", "elapsed_step")
"""What envpool adds to every info, and is not worth a chart."""


class Pool(VectorEnv):
    """A pool whose episodes coachbox restarts, since envpool would spend a step on each restart."""

    def __init__(self, config: ExternalEnv, num_envs: int, *, draws: bool = False) -> None:
        for key in config.env_kwargs.keys() & _RESERVED:
            raise ConfigError(f"env_kwargs.{key}: is set by coachbox. Remove it.")
        self._config, self.num_envs = config, num_envs
        self._options: dict[str, Any] = {
            **config.env_kwargs,
            **({"max_episode_steps": config.max_steps} if config.max_steps else {}),
            "num_envs": num_envs,
        }
        self._shaping = {key for key in _FOR_TRAINING if self._options.get(key)}
        """Those of `episodic_life` and `reward_clip` that were asked for."""
        self._options |= dict.fromkeys(self._shaping, False)
        self._lives = np.zeros(num_envs, np.int32)
        """What each environment has left, if `episodic_life` was asked for."""
        self._info = InfoTotals()
        if draws:
            self._options["render_mode"] = "rgb_array"
        self._pool = self._make(0)
        self._original = self._pool.action_space
        self.spec = self._describe(*self._pool.reset())

    def reset(self, seed: int) -> Sight:
        """Start every environment, in a new pool: envpool takes a seed only when it makes one."""
        with explained(self._config):
            # Environment i gets the seed plus i, so neighbouring seeds would share episodes.
            self._pool = self._make(Random(int(seed)).getrandbits(30))
            return self._finite(self._sight(*self._pool.reset()))

    def step(self, actions: NDArray[Any]) -> VectorStep:
        lives = self._lives.copy()
        with explained(self._config):
            reached, rewards, (terminated, truncated, success) = self.advance(actions)
            require_finite(self._config.env_id, "a reward", rewards)
            sight = self._finite(reached)
            departures = dict.fromkeys(np.flatnonzero(self._lives < lives).tolist(), LOST_LIFE)
            if len(ended := np.flatnonzero(terminated | truncated)):
                starts = self._sight(*self._pool.reset(ended.astype(np.int32)))
                sight = with_rows(reached, ended, self._finite(starts))
        cut = reached if truncated.any() else None
        step = VectorStep(sight, rewards, terminated, truncated, success, cut, None, departures)
        if "reward_clip" in self._shaping:
            return step._replace(rewards=np.sign(rewards), raw_rewards=rewards)
        return step

    def advance(self, actions: NDArray[Any]) -> tuple[Sight, NDArray[Any], NDArray[Any]]:
        """Step without restarting. Gives sights, rewards and [terminated, truncated, success]."""
        space = self._original
        actions = np.asarray(actions).reshape(-1, *space.shape)
        if isinstance(space, Box) and space.dtype.kind == "f":
            actions = np.clip(actions, space.low, space.high)
        else:
            actions = actions + (space.low if isinstance(space, Box) else space.start)
        seen, reward, terminated, truncated, info = self._pool.step(actions.astype(space.dtype))
        self._info.add_batch({key: info[key] for key in info if key not in _BOOKKEEPING})
        success = info.get("is_success", info.get("success", np.zeros_like(terminated)))
        ends = np.array([terminated, truncated, np.ravel(success)], np.bool_)
        return self._sight(seen, info), np.array(reward, np.float32)[:, None], ends

    def take_info(self) -> dict[str, tuple[float, int]]:
        return self._info.take()

    def frame(self) -> NDArray[np.uint8] | None:
        """A picture of the first environment, if the task can be drawn."""
        if any("mujoco" in kind.__module__ for kind in type(self._pool).__mro__):
            return None  # Without OpenGL it would end the whole process.
        try:
            return np.array(self._pool.render()[0], np.uint8)
        except RuntimeError:
            return None

    def close(self) -> None:
        """End its threads, which envpool does when the pool is freed."""
        self._pool = None

    def _make(self, seed: int) -> Any:
        if IN_WORKER in os.environ:  # Hiding this unused part keeps envpool from importing JAX.
            sys.modules["envpool.python.lax"] = None  # type: ignore[assignment]
        import envpool

        if self._config.name not in (known := envpool.list_all_envs()):
            raise unknown_id("envpool", self._config.name, known, "Its ids are like Pong-v5.")
        warnings.filterwarnings("ignore", ".*Box (low|high)'s precision")  # Of envpool's spaces.
        return envpool.make(self._config.name, env_type="gymnasium", seed=seed, **self._options)

    def _describe(self, seen: Any, info: dict[str, Any]) -> EnvSpec:
        if self._pool.config["max_num_players"] > 1:
            raise UnsupportedError("has several players. Board games train by their pgx: id.")
        if not isinstance(self._original, Box | Discrete | MultiDiscrete):
            raise UnsupportedError(f"takes {type(self._original).__name__} actions, not an array.")
        self._observations: Any = ObservationMap(self._pool.observation_space)
        actions = ActionMap(self._original).space
        masked = self._mask(seen, info) is not None
        if masked and not isinstance(actions, Discrete):
            kind = type(actions).__name__
            raise UnsupportedError(f"masks {kind} actions. In envpool only Discrete ones may be.")
        has_goal = "is_success" in info or "success" in info
        native = native_spaces(
            "gymnasium", {"agent": (self._pool.observation_space, self._original)}
        )
        return EnvSpec(
            1, self._observations.space, actions, masked=masked, has_goal=has_goal, native=native
        )

    def _mask(self, seen: Any, info: dict[str, Any]) -> Any:
        return info.get("legal_action_mask", reported_mask(seen, info))

    def _sight(self, seen: Any, info: dict[str, Any]) -> Sight:
        if "episodic_life" in self._shaping:
            self._lives[info["env_id"]] = info["lives"]
        sight = Sight(leafwise(lambda one: one[0][:, None], [self._observations.batch(seen)]))
        if not self.spec.masked:
            return sight
        legal = np.array(self._mask(seen, info), np.bool_)[:, None]
        return sight._replace(masks=never_empty(legal, self.spec.action_space))

    def _finite(self, sight: Sight) -> Sight:
        require_finite(self._config.env_id, "an observation", sight.observations)
        return sight


class EnvpoolEnv(HostEnv):
    """One episode at a time, in a pool of one environment."""

    backend = "envpool"
    frames_per_second = 15.0

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._sight = Sight(None)
        self.spec = self._pool.spec

    def reset(self, seed: int) -> Observations:
        return self._see(self._pool.reset(seed))

    def step(self, actions: NDArray[Any]) -> HostStep:
        sight, rewards, ends = self._pool.advance(np.asarray(actions)[None])
        terminated, truncated, success = ends[:, 0].tolist()
        return HostStep(self._see(sight), float(rewards[0, 0]), terminated, truncated, success)

    def legal_actions(self) -> NDArray[np.bool_] | None:
        return np.array(self._sight.masks[0]) if self.spec.masked else None

    def render(self) -> NDArray[np.uint8] | None:
        return self._pool.frame()

    def close(self) -> None:
        self._pool.close()

    def _see(self, sight: Sight) -> Observations:
        self._sight = sight
        return take_rows(sight.observations, 0)


def make(config: ExternalEnv) -> EnvpoolEnv:
    return EnvpoolEnv(Pool(config, 1, draws=True))
