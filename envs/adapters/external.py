"""From the settings of an external environment to the environment. Libraries load on demand."""

import importlib.util
import json
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import gymnasium

from coachbox.configs.code import load_code
from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.drawing import go_without_display
from coachbox.envs.adapters.failures import explained
from coachbox.envs.adapters.images import with_image_settings
from coachbox.envs.adapters.naming import named_spec
from coachbox.envs.adapters.pettingzoo.rivals import Rivals
from coachbox.envs.adapters.wrappers import TimeLimit
from coachbox.envs.core.host_env import HostEnv
from coachbox.envs.errors import EnvError
from coachbox.envs.extras import install_advice

_HERE = "coachbox.envs.adapters"
_MAKERS = {
    "gymnasium": f"{_HERE}.gymnasium.env:make",
    "pettingzoo": f"{_HERE}.pettingzoo.env:make",
    "envpool": f"{_HERE}.envpool.env:make",
    "ygoenv": f"{_HERE}.ygopro.env:YGOProEnv",
    "pgx": f"{_HERE}.pgx.env:make",
    "mettagrid": f"{_HERE}.mettagrid.env:make",
}
# mettagrid's environment comes before PettingZoo's, since it is one of those too.
_ADAPTERS = (
    ("mettagrid.config.mettagrid_config", "MettaGridConfig", "mettagrid.env:from_config"),
    ("mettagrid.envs.pettingzoo_env", "MettaGridPettingZooEnv", "mettagrid.env:MettaGridEnv"),
    ("pettingzoo", "ParallelEnv", "pettingzoo.env:adapt"),
    ("pettingzoo", "AECEnv", "pettingzoo.env:adapt"),
    ("pgx", "Env", "pgx.env:PgxEnv"),
    ("gymnasium", "Env", "gymnasium.env:GymnasiumEnv"),
)
_gives_jax: dict[tuple[Callable[..., Any], str], bool] = {}


def is_jax(config: ExternalEnv) -> bool:
    """Whether `make` gives a `JaxEnv`."""
    known = _known_as_jax(config)
    if known is None and (env := make_on_host(config)):
        env.close()
    return bool(_known_as_jax(config))


def make_on_host(config: ExternalEnv) -> HostEnv | None:
    """The environment, or None if it is in JAX. No factory is called just to learn that."""
    if _known_as_jax(config):
        return None
    env = make(config)
    if config.library == "factory":
        _gives_jax[_call_of(config)] = not isinstance(env, HostEnv)
    return env if isinstance(env, HostEnv) else None


def make(config: ExternalEnv) -> Any:
    """A `HostEnv` or a `JaxEnv`, with every setting applied."""
    _before_importing()
    # A copy, since an environment may change the lists and dicts that it is given.
    config = config.model_copy(deep=True)
    with explained(config, "could not be made"):
        if config.library == "factory":
            env = _adapted(_factory(config)(**config.env_kwargs), config)
        else:
            require(config.library)
            env = resolve_name(_MAKERS[config.library])(config)
        return _with_settings(env, config)


def require(library: str) -> None:
    """Raise unless a library is installed."""
    # ygoenv is no extra of ours, and its adapter tells how to get it.
    if library != "ygoenv" and importlib.util.find_spec(library) is None:
        raise EnvError(f"{library} is not installed. {install_advice(library)}")


def _before_importing() -> None:
    go_without_display()
    # Importing mettagrid sets the root logger to this level, for every library in the process.
    os.environ.setdefault("METTAGRID_LOG_LEVEL", "WARNING")


def _factory(config: ExternalEnv) -> Callable[..., Any]:
    _before_importing()
    return load_code(config.name, "environment factory")


def _call_of(config: ExternalEnv) -> tuple[Callable[..., Any], str]:
    return _factory(config), json.dumps(config.env_kwargs, sort_keys=True)


def _known_as_jax(config: ExternalEnv) -> bool | None:
    if config.library == "factory":
        return _gives_jax.get(_call_of(config))
    return config.library == "pgx"


def _is_a(made: object, module: str, name: str) -> bool:
    """`isinstance` that imports nothing: a class that is not loaded has no instances."""
    return isinstance(made, getattr(sys.modules.get(module), name, ()))


def _adapted(made: object, config: ExternalEnv) -> Any:
    if isinstance(made, HostEnv) or _is_a(made, "coachbox.envs.core.jax_env", "JaxEnv"):
        return made
    if not isinstance(made, gymnasium.vector.VectorEnv):
        for module, name, adapter in _ADAPTERS:
            if _is_a(made, module, name):
                return resolve_name(f"{_HERE}.{adapter}")(made)
    raise ConfigError(
        f"{config.name} returned {type(made).__name__}. It should return one environment of "
        "Gymnasium, PettingZoo, pgx or mettagrid, or a HostEnv or JaxEnv."
    )


def _with_settings(env: Any, config: ExternalEnv) -> Any:
    if (named := named_spec(env, config)) is not env.spec:
        env.spec = named
    if config.zero_sum and env.spec.own_rewards and isinstance(env, HostEnv):
        env = Rivals(env)
    if config.zero_sum is not None:
        if env.spec.seats == 1:
            raise ConfigError(f"zero_sum: {config.env_id} is not a turn-based game. Remove it.")
        env.spec = replace(env.spec, zero_sum=config.zero_sum)
    limit = None if config.library in ("gymnasium", "envpool", "ygoenv") else config.max_steps
    if isinstance(env, HostEnv):
        return with_image_settings(TimeLimit(env, limit) if limit else env, config)
    for key in config.image_settings:
        raise ConfigError(f"{key}: {config.env_id} is a JAX environment, which it can't change.")
    return resolve_name(f"{_HERE}.jax_time_limit:JaxTimeLimit")(env, limit) if limit else env
