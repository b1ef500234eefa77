"""Making environments from their settings. None is imported until it is asked for."""

from collections.abc import Callable
from contextvars import ContextVar
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters import external
from coachbox.envs.core.host_env import HostEnv

if TYPE_CHECKING:
    from coachbox.envs.core.jax_env import JaxEnv

stand_in: ContextVar[tuple[EnvConfig, Callable[[], HostEnv]] | None] = ContextVar(
    "env", default=None
)
"""A config, and the function that `create_host_env` calls for it in this context."""


def is_jax_env(config: EnvConfig) -> bool:
    """Whether `create_env` can make this environment. A user's factory is called to find out."""
    if isinstance(config, ExternalEnv):
        return external.is_jax(config)
    return config.has_jax_env


def create_env(config: EnvConfig) -> "JaxEnv[Any]":
    """Make the JAX environment, to train on."""
    if not is_jax_env(config):
        raise ConfigError(
            f"{config.env_id} is not a JAX environment with these settings. "
            "Use create_vector_env to train on it, or create_host_env for one episode at a time."
        )
    env: JaxEnv[Any] = (
        external.make(config)
        if isinstance(config, ExternalEnv)
        else resolve_name(str(config.jax_env))(config)
    )
    return env


def create_host_env(config: EnvConfig) -> HostEnv:
    """Make the environment that plays one episode at a time. Every reported score comes from it."""
    if (given := stand_in.get()) and given[0] == config:
        return given[1]()
    env: HostEnv | None = None
    if isinstance(config, ExternalEnv):
        env = external.make_on_host(config)
    elif config.host_env:
        env = resolve_name(config.host_env)(config)
    if env is None:
        from coachbox.envs.core.hosted import hosted

        env = hosted(config, create_env)
    return env
