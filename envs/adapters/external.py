"""Making an external environment through its library, and applying its settings."""

import importlib.util
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from coachbox.configs.code import load_code
from coachbox.configs.errors import ConfigError
from coachbox.configs.plugins import ENVS, working_plugins
from coachbox.configs.schemas.envs.external import FACTORIES, IMAGE_KEYS, EnvLibrary, ExternalEnv
from coachbox.envs.adapters.drawing import go_without_display
from coachbox.envs.adapters.failures import explained
from coachbox.envs.adapters.gymnasium.atari import prepared_atari
from coachbox.envs.adapters.images import with_image_settings
from coachbox.envs.adapters.naming import named_spec
from coachbox.envs.adapters.simultaneous import SimultaneousGame
from coachbox.envs.adapters.user_wrappers import with_wrappers
from coachbox.envs.adapters.wrappers import TimeLimit
from coachbox.envs.core.host_env import HostEnv
from coachbox.envs.errors import EnvError
from coachbox.envs.extras import install_advice

_TEXT_STEPS = 200
"""The default limit where each step is a call of a model."""
_found_to_be_jax: dict[object, bool] = {}
"""By `_identity`, for the environments whose libraries don't say."""


def is_jax(config: ExternalEnv) -> bool:
    """Whether `make` returns a `JaxEnv`. If the library does not say, one is made to find out."""
    if _known_as_jax(config) is None and (env := make_on_host(config)):
        env.close()
    return bool(_known_as_jax(config))


def make_on_host(config: ExternalEnv) -> HostEnv | None:
    """Make the environment if it is a `HostEnv`, and return None if it is a `JaxEnv`."""
    if _known_as_jax(config):
        return None
    env = make(config)
    _found_to_be_jax[_identity(config)] = not isinstance(env, HostEnv)
    return env if isinstance(env, HostEnv) else None


def make(config: ExternalEnv) -> Any:
    """Make a `HostEnv` or a `JaxEnv`, with every setting applied."""
    go_without_display()
    require_installed(config.library)
    # A copy, since an environment may change the lists and dicts that it is given.
    config = config.model_copy(deep=True)
    with explained(config, "could not be made"):
        env = _wrapped(config.library.make(config), config)
        return _with_settings(_adapted(env, config), config)


def call_factory(config: ExternalEnv) -> Any:
    """The `make` of an id that names the user's own factory."""
    return _factory(config)(**config.env_kwargs)


def require_installed(library: EnvLibrary) -> None:
    """Raise, with the command that installs it, if a library's extra is missing."""
    if library.extra and importlib.util.find_spec(library.extra) is None:
        raise EnvError(f"{library.extra} is not installed. {install_advice(library.extra)}")


def _factory(config: ExternalEnv) -> Callable[..., Any]:
    go_without_display()
    working_plugins(ENVS)  # A library's entry point may prepare for the library's own import.
    return load_code(config.name, "environment factory")


def _identity(config: ExternalEnv) -> object:
    """What decides the kind of an environment. A factory whose file has changed is a new one."""
    maker = _factory(config) if config.library is FACTORIES else config.env_id
    return maker, json.dumps([config.env_kwargs, config.wrappers], sort_keys=True)


def _known_as_jax(config: ExternalEnv) -> bool | None:
    declared = config.library.is_jax
    return _found_to_be_jax.get(_identity(config)) if declared is None else declared


def _imported_class(reference: str) -> Any:
    """The class `MODULE:NAME`, or None if its module is not imported and so it has no instances."""
    module, _, name = reference.partition(":")
    return getattr(sys.modules.get(module), name, None)


def _is_ours(made: object) -> bool:
    classes = type(made).__mro__
    return HostEnv in classes or _imported_class("coachbox.envs.core.jax_env:JaxEnv") in classes


def _wrapped(made: object, config: ExternalEnv) -> object:
    """Apply `atari` and then `wrappers` to what a library or a factory returned."""
    if _is_ours(made) and config.library is not FACTORIES and config.wrappers:
        raise ConfigError(
            f"wrappers: {config.env_id} is not a Gymnasium or PettingZoo environment. Remove it."
        )
    return with_wrappers(prepared_atari(made, config) if config.atari else made, config)


def _adapted(made: object, config: ExternalEnv) -> Any:
    """Adapt what a library or a factory returned, by the adapter of its most specific class."""
    if _is_ours(made):
        return made
    if adapter := _adapter_for(made, [config.library]):  # First, so as to import no other.
        return adapter(made)
    libraries = working_plugins(ENVS)
    adaptable = [name for name, one in libraries.items() if getattr(one, "adapters", None)]
    if adapter := _adapter_for(made, [libraries[name] for name in adaptable]):
        return adapter(made)
    raise ConfigError(
        f"{config.env_id} returned {type(made).__name__}. It should return a HostEnv, a JaxEnv, "
        f"or one environment of {', '.join(adaptable)}."
    )


def _adapter_for(made: object, libraries: list[EnvLibrary]) -> Callable[[Any], Any] | None:
    adapters = {
        _imported_class(reference): adapter
        for library in libraries
        for reference, adapter in library.adapters.items()
    }
    return next((adapters[base] for base in type(made).__mro__ if base in adapters), None)


def _with_settings(env: Any, config: ExternalEnv) -> Any:
    if (named := named_spec(env, config)) is not env.spec:
        env.spec = named
    if config.zero_sum and env.spec.own_rewards and isinstance(env, HostEnv):
        env = SimultaneousGame(env)
    if config.zero_sum is not None:
        if env.spec.seats == 1:
            raise ConfigError(f"zero_sum: {config.env_id} is not a turn-based game. Remove it.")
        env.spec = replace(env.spec, zero_sum=config.zero_sum)
    limit = None if config.library.applies_max_steps and not config.atari else config.max_steps
    if env.spec.in_text:
        limit = config.max_steps or _TEXT_STEPS
    if isinstance(env, HostEnv):
        return with_image_settings(TimeLimit(env, limit) if limit else env, config)
    for key in config.given(IMAGE_KEYS):
        raise ConfigError(f"{key}: {config.env_id} is a JAX environment, which it can't change.")
    from coachbox.envs.adapters.jax_time_limit import JaxTimeLimit  # It imports JAX.

    return JaxTimeLimit(env, limit) if limit else env
