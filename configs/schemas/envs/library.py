"""What coachbox knows of an environment library, and finding the installed ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from coachbox.configs.plugins import ENVS, load_plugin
from coachbox.configs.schemas.envs.base import EnvConfig


@dataclass(frozen=True)
class EnvLibrary:
    """A source of environments. The entry point `NAME` in `coachbox.envs` gives the ids `NAME:ID`.

    An entry point may also name a plain function, which is called with the `ID` and `env_kwargs`.
    Checking a config imports the entry point's module, so name anything slow with `late`.
    """

    make: Callable[[Any], Any]
    """Makes one environment from its settings, whose `name` is the `ID`. It returns whatever a
    factory may: a Gymnasium or PettingZoo environment, a `HostEnv` or a `JaxEnv`."""
    is_jax: bool | None = None
    """Whether `make` returns a `JaxEnv`. If None, one environment is made to find out."""
    extra: str | None = None
    """The coachbox extra that installs the library, which is imported by the same name."""
    applies_max_steps: bool = False
    """Whether `make` applies `max_steps` itself. Otherwise coachbox adds the time limit."""
    refuses: Mapping[str, str] = field(default_factory=dict)
    """The settings that it can't apply, each with the reason that follows its key in an error."""
    make_vector: Callable[[Any, int], Any] | None = None
    """Makes a `VectorEnv` from the settings and a count, if the library steps batches itself."""
    adapters: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """By `MODULE:CLASS`, what turns such an object from a factory into a `HostEnv` or `JaxEnv`."""
    schema: type[EnvConfig] | None = None
    """A subclass of `ExternalEnv`, if the library has settings of its own."""


def load_library(name: str) -> EnvLibrary:
    """Import an installed library's entry point. A failure is a `ConfigError` that names it."""
    found = load_plugin(ENVS, name)
    if isinstance(found, EnvLibrary):
        return found
    return EnvLibrary(lambda config: found(config.name, **config.env_kwargs))
