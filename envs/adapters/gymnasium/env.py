"""Gymnasium environments."""

import importlib
import inspect
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.external import ExternalEnv, library_names
from coachbox.configs.suggestions import nearest
from coachbox.envs.adapters.actions import ActionMap, reported_mask
from coachbox.envs.adapters.drawing import PygameEnv
from coachbox.envs.adapters.failures import UnsupportedError, unknown_id
from coachbox.envs.adapters.gymnasium.atari import is_raw_atari, register_games
from coachbox.envs.adapters.gymnasium.shaping import Shaping
from coachbox.envs.adapters.mujoco_warnings import redirect_warnings
from coachbox.envs.adapters.observations import ObservationMap
from coachbox.envs.adapters.text import GymnasiumText, is_text
from coachbox.envs.core.host_env import LOST_LIFE, Departures, HostEnv, HostStep
from coachbox.envs.core.space_json import native_spaces
from coachbox.envs.core.spec import EnvSpec, Observations
from coachbox.envs.extras import install_advice
from coachbox.envs.vector.info_totals import InfoTotals

# These keep their generator when reset without a seed. Others may need a seed every time.
_KEEP_THEIR_GENERATOR = ("gymnasium.", "ale_py.")
_LOOKS_LIKE_ATARI = re.compile(r"^ALE/|NoFrameskip-v\d+$")


class GymnasiumEnv(PygameEnv):
    """A Gymnasium environment. It is reset once when made, to see whether it reports masks."""

    backend = "gymnasium"

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self._is_raw_atari = is_raw_atari(env)
        self.shaping = Shaping(env)
        env = self.shaping.env
        super().__init__(env)
        self._observations = ObservationMap(env.observation_space)
        self._actions = ActionMap(env.action_space)
        self._keeps_generator = type(env.unwrapped).__module__.startswith(_KEEP_THEIR_GENERATOR)
        self._ask_for_mask = self.attribute("action_masks")
        self._seen, self._info = env.reset(seed=0)
        masked = self._mask() is not None
        if masked:
            self._actions.require_maskable()
        self.spec = EnvSpec(1, self._observations.space, self._actions.space, masked=masked)
        own = {"agent": (env.observation_space, env.action_space)}
        self.spec = replace(self.spec, native=native_spaces("gymnasium", own))
        self._succeeded(self._info)

    def reset(self, seed: int) -> Observations:
        return self._start(int(seed))

    def restart(self, seed: int) -> Observations:
        return self._start(None if self._keeps_generator else seed)

    def step(self, actions: NDArray[Any]) -> HostStep:
        seen, reward, terminated, truncated, info = self._env.step(
            self._actions.original(actions[0])
        )
        self._seen, self._info = seen, info
        return HostStep(
            self._observations.stack((seen,)),
            self.shaping.record(float(reward.item() if isinstance(reward, np.ndarray) else reward)),
            bool(terminated),
            bool(truncated and not terminated),
            self._succeeded(info) if info else False,
        )

    @staticmethod
    def step_together(
        envs: Sequence["GymnasiumEnv"], actions: NDArray[Any], totals: InfoTotals
    ) -> tuple[Any, Any, Any]:
        """`SerialEnvs`'s step for alike, unshaped environments. It halves a cheap one's cost."""
        first = envs[0]
        given = first._actions.originals(actions[:, 0])
        steps = [env._env.step(action) for env, action in zip(envs, given, strict=True)]
        seen, rewards, terminated, truncated, infos = zip(*steps, strict=True)
        if first.spec.masked:
            for env, observation, info in zip(envs, seen, infos, strict=True):
                env._seen, env._info = observation, info
        success = [False] * len(envs)
        if any(infos):
            for index, info in enumerate(infos):
                if info:
                    totals.add(info)
                    success[index] = first._succeeded(info)
        batch = first._observations.stack(seen)
        return (
            {k: v[:, None] for k, v in batch.items()} if type(batch) is dict else batch[:, None],
            [reward.item() if isinstance(reward, np.ndarray) else reward for reward in rewards],
            (list(map(bool, terminated)), list(map(bool, truncated)), success),
        )

    def legal_actions(self) -> NDArray[np.bool_] | None:
        return self._actions.legal(self._mask())[None] if self.spec.masked else None

    def departures(self) -> Departures | None:
        return LOST_LIFE if self.shaping.lost_a_life else None

    def shaped_rewards(self) -> NDArray[np.float32] | None:
        return np.array([self.shaping.reward], np.float32) if self.shaping.applies else None

    def step_info(self) -> Mapping[str, Any] | None:
        return self._info

    def is_raw_atari(self) -> bool:
        return self._is_raw_atari

    def attribute(self, name: str) -> Any:
        try:
            return self._env.get_wrapper_attr(name)
        except AttributeError:
            return None

    def _start(self, seed: int | None) -> Observations:
        self._seen, self._info = self._env.reset(seed=seed)
        self.shaping.record(0.0)
        return self._observations.stack((self._seen,))

    def _mask(self) -> Any:
        mask = reported_mask(self._seen, self._info)
        return self._ask_for_mask() if mask is None and self._ask_for_mask else mask


def adapt(env: gymnasium.Env[Any, Any]) -> HostEnv:
    in_text = is_text(env.observation_space, env.action_space)
    return GymnasiumText(env) if in_text else GymnasiumEnv(env)


def make(config: ExternalEnv) -> gymnasium.Env[Any, Any]:
    """Make a registered environment, after importing any module that its id names."""
    module, _, name = config.name.rpartition(":")
    if module == "ale_py" or not (module or name in gymnasium.registry):
        register_games()
        if (module or _LOOKS_LIKE_ATARI.search(name)) and not sys.modules.get("ale_py"):
            raise UnsupportedError(f"needs ale_py. {install_advice('atari')}")
    if module:
        _register(module, name)
    if name not in gymnasium.registry:
        advice = "If a package registers it, write MODULE:ID."
        raise unknown_id("Gymnasium", name, gymnasium.registry, advice)
    if sys.modules.get("mujoco") or "envs.mujoco." in str(gymnasium.registry[name].entry_point):
        redirect_warnings()
    options: dict[str, Any] = {"disable_env_checker": True, **config.env_kwargs}
    if config.max_steps and not config.atari:  # There, this limit would count frames.
        options["max_episode_steps"] = config.max_steps
    return gymnasium.make(name, **options)


def _register(module: str, name: str) -> None:
    """Import the module of `MODULE:ID`. Raises if the id is still Gymnasium's own afterwards."""
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        match = nearest(module, library_names())
        if match not in (None, "gymnasium") or not _is_gymnasiums_own(name):
            advice = f"Did you mean {match}?" if match else "Install it."
            raise ConfigError(f"env_id: there is no library or module {module}. {advice}") from None
    if _is_gymnasiums_own(name) and module.partition(".")[0] != "gymnasium":
        raise ConfigError(
            f"env_id: {name} is Gymnasium's own, and {module} registers none of that name. For "
            f"Gymnasium's, write {name} alone. The libraries with ids of their own are "
            f"{', '.join(library_names())}."
        )


def _is_gymnasiums_own(name: str) -> bool:
    """Whether Gymnasium itself registers this id, and nobody has replaced its environment."""
    if name not in gymnasium.registry:
        return False
    maker = gymnasium.registry[name].entry_point
    home = maker if isinstance(maker, str) else getattr(maker, "__module__", "")
    # The registry does not record who registered an id, and others reuse Gymnasium's classes.
    return home.startswith("gymnasium.") and f'"{name}"' in inspect.getsource(gymnasium.envs)
