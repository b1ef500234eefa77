"""Environments by id. None is imported until it is asked for."""

from collections.abc import Callable
from contextvars import ContextVar
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.builtin import Pistonball
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters import external
from coachbox.envs.core.host_env import HostEnv
from coachbox.envs.core.vector_env import VectorEnv

if TYPE_CHECKING:
    from coachbox.envs.core.jax_env import JaxEnv

_JAX_ENVS = {
    "pistonball": "coachbox.envs.pistonball.twin:PistonballTwin",
    "cartpole": "coachbox.envs.classic.cartpole:CartPoleEnv",
    "navigation": "coachbox.envs.grids.navigation:NavigationEnv",
    "navigation/maze": "coachbox.envs.grids.navigation:NavigationEnv",
    "memory": "coachbox.envs.grids.memory:MemoryEnv",
    "connect4": "coachbox.envs.classic.connect_four:ConnectFourEnv",
}
_HOST_ENVS = {
    "pistonball": "coachbox.envs.pistonball.real:RealPistonball",
    "cartpole": "coachbox.envs.classic.real_cartpole:RealCartPole",
    "duel": "coachbox.envs.duel.host:DuelHost",
}

stand_in: ContextVar[tuple[EnvConfig, Callable[[], HostEnv]] | None] = ContextVar(
    "env", default=None
)
"""What makes one config's host environments in place of `create_host_env`. See `contained`."""


def is_jax_env(config: EnvConfig) -> bool:
    """Whether `create_env` can make this environment. A user's factory is called to find out."""
    if isinstance(config, ExternalEnv):
        return external.is_jax(config)
    if isinstance(config, Pistonball):
        return config.observation == "state"
    return config.env_id in _JAX_ENVS


def create_env(config: EnvConfig) -> "JaxEnv[Any]":
    """The environment in JAX, to train on."""
    if not is_jax_env(config):
        raise ConfigError(
            f"{config.env_id} is not a JAX environment with these settings. "
            "Use create_vector_env to train on it, or create_host_env for one episode at a time."
        )
    env: JaxEnv[Any] = (
        external.make(config)
        if isinstance(config, ExternalEnv)
        else resolve_name(_JAX_ENVS[config.env_id])(config)
    )
    return env


def create_host_env(config: EnvConfig) -> HostEnv:
    """The original environment, from which every reported score comes."""
    if (given := stand_in.get()) and given[0] == config:
        return given[1]()
    env: HostEnv | None = None
    if isinstance(config, ExternalEnv):
        env = external.make_on_host(config)
    elif config.env_id in _HOST_ENVS:
        env = resolve_name(_HOST_ENVS[config.env_id])(config)
    if env is None:
        from coachbox.envs.core.hosted import hosted

        env = hosted(config, create_env)
    return env


def create_vector_env(
    config: EnvConfig, num_envs: int, *, workers: int = 1, timeout: float = 600.0
) -> VectorEnv:
    """Host environments to train on, in `workers` processes, or with 0 in the caller's thread.

    One that takes more than `timeout` seconds over a step is taken for hung.
    """
    env: VectorEnv = resolve_name("coachbox.envs.vector.create:create")(
        config, num_envs, workers, timeout
    )
    return env
