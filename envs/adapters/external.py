"""From the settings of an external environment to the environment. Libraries load on demand."""

import importlib.util
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import gymnasium

from coachbox.configs.code import load_code
from coachbox.configs.errors import ConfigError
from coachbox.configs.external_envs import ExternalEnv
from coachbox.envs.adapters.drawing import go_without_display
from coachbox.envs.adapters.failures import explained
from coachbox.envs.adapters.images import with_image_settings
from coachbox.envs.adapters.wrappers import TimeLimit
from coachbox.envs.errors import EnvError
from coachbox.envs.host_env import HostEnv

_HERE = "coachbox.envs.adapters"
_MAKERS = {
    "gymnasium": f"{_HERE}.gymnasium_env:make",
    "pettingzoo": f"{_HERE}.pettingzoo_env:make",
    "envpool": f"{_HERE}.envpool_env:EnvpoolEnv",
    "pgx": f"{_HERE}.pgx_env:make",
    "mettagrid": f"{_HERE}.mettagrid_env:make",
}
# mettagrid's environment comes before PettingZoo's, since it is one of those too.
_ADAPTERS = (
    ("mettagrid.config.mettagrid_config", "MettaGridConfig", "mettagrid_env:from_config"),
    ("mettagrid.envs.pettingzoo_env", "MettaGridPettingZooEnv", "mettagrid_env:MettaGridEnv"),
    ("pettingzoo", "ParallelEnv", "pettingzoo_env:adapt"),
    ("pettingzoo", "AECEnv", "pettingzoo_env:adapt"),
    ("pgx", "Env", "pgx_env:PgxEnv"),
    ("gymnasium", "Env", "gymnasium_env:GymnasiumEnv"),
)
_gives_jax: dict[tuple[Callable[..., Any], str], bool] = {}


def is_jax(config: ExternalEnv) -> bool:
    """Whether `make` gives a `JaxEnv`."""
    if config.library != "factory":
        return config.library == "pgx"
    key = _factory(config), json.dumps(config.env_kwargs, sort_keys=True)
    if key not in _gives_jax:
        env = make(config)
        _gives_jax[key] = not isinstance(env, HostEnv)
        if isinstance(env, HostEnv):
            env.close()
    return _gives_jax[key]


def make(config: ExternalEnv) -> Any:
    """A `HostEnv` or a `JaxEnv`, with every setting applied."""
    go_without_display()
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
    if importlib.util.find_spec(library) is None:
        raise EnvError(
            f"{library} is not installed. Run pip install '.[{library}]' in coachbox's checkout."
        )


def _factory(config: ExternalEnv) -> Callable[..., Any]:
    go_without_display()
    return load_code(config.name, "environment factory")


def _is_a(made: object, module: str, name: str) -> bool:
    """`isinstance` that imports nothing: a class that is not loaded has no instances."""
    return isinstance(made, getattr(sys.modules.get(module), name, ()))


def _adapted(made: object, config: ExternalEnv) -> Any:
    if isinstance(made, HostEnv) or _is_a(made, "coachbox.envs.jax_env", "JaxEnv"):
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
    if config.zero_sum is not None:
        if env.spec.seats == 1:
            raise ConfigError(f"zero_sum: {config.env_id} is not a turn-based game. Remove it.")
        env.spec = replace(env.spec, zero_sum=config.zero_sum)
    limit = None if config.library in ("gymnasium", "envpool") else config.max_steps
    if isinstance(env, HostEnv):
        return with_image_settings(TimeLimit(env, limit) if limit else env, config)
    for key in config.image_settings:
        raise ConfigError(f"{key}: {config.env_id} is a JAX environment, which it can't change.")
    return resolve_name(f"{_HERE}.jax_time_limit:JaxTimeLimit")(env, limit) if limit else env
