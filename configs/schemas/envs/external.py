"""Environments from other libraries or the user's own: their libraries, ids and settings."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from coachbox.configs.code import checked_reference
from coachbox.configs.plugins import ENVS, installed, late, load_plugin
from coachbox.configs.schemas.base import Count, SettingError
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.wrappers import Wrappers, wrapper_code
from coachbox.configs.schemas.names import Names
from coachbox.configs.suggestions import nearest

IMAGE_KEYS = ("image_size", "grayscale", "frame_stack")
_DEFAULT_LIBRARY = "gymnasium"
_VERSIONED = re.compile(r"-v\d+$")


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


FACTORIES = EnvLibrary(late("coachbox.envs.adapters.external:call_factory"))
"""Stands for the library of an id that names the user's own factory."""


def library_names() -> list[str]:
    """The installed libraries that `LIBRARY:ID` can name. A name like `Name-v1` is a whole id."""
    return [name for name in installed(ENVS) if not _VERSIONED.search(name)]


def split_id(env_id: str) -> tuple[str | None, str]:
    """Split an id into its library and its name there. A factory's library is None."""
    library, colon, name = env_id.partition(":")
    if library in installed(ENVS):
        return library, name
    return None if colon and not _VERSIONED.search(env_id) else _DEFAULT_LIBRARY, env_id


def library_of(env_id: str) -> EnvLibrary:
    """Import the entry point of an id's library. A failure is a `ConfigError` that names it."""
    name = split_id(env_id)[0]
    found = load_plugin(ENVS, name) if name else FACTORIES
    if isinstance(found, EnvLibrary):
        return found
    return EnvLibrary(lambda config: found(config.name, **config.env_kwargs))


def is_external(env_id: str) -> bool:
    """Whether an id has the form of one from outside coachbox."""
    return ":" in env_id or env_id in installed(ENVS) or bool(_VERSIONED.search(env_id))


def _checked_id(value: Any) -> str:
    if callable(value):
        return checked_reference(value)
    library, name = split_id(env_id := str(value))
    module, colon, _ = name.partition(":")
    if library is None:
        return _checked_factory(name)
    if not name:
        raise ValueError(f"should name an environment after {library}:")
    if colon and (library != _DEFAULT_LIBRARY or name.count(":") > 1 or module.endswith(".py")):
        raise ValueError("should be LIBRARY:ID, MODULE:GYMNASIUM_ID or FILE.py:FACTORY")
    return env_id


def _checked_factory(reference: str) -> str:
    try:
        return checked_reference(reference)
    except ValueError:
        match = nearest(reference.partition(":")[0], library_names())
        raise ValueError(
            f"should be FILE.py:FACTORY or PACKAGE.MODULE:FACTORY, or start with one of "
            f"{', '.join(library_names())}" + (f" (perhaps {match})" if match else "")
        ) from None


def _as_pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


class ExternalEnv(EnvConfig):
    """An environment by id: `LIBRARY:NAME`, a Gymnasium id alone, or `FILE.py:FACTORY`."""

    env_id: Annotated[str, BeforeValidator(_checked_id)]
    """`LIBRARY:ID`, a Gymnasium id alone, `MODULE:ID` where importing the module registers a
    Gymnasium id, or a factory as `FILE.py:NAME` or `PACKAGE.MODULE:NAME`. From Python it may be
    the factory itself. Modules and factories run code, so somebody else's need `--trust`."""
    env_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments for the environment or the factory. A pgx id takes none. mettagrid's ids
    take `num_agents`, `size`, `altars`, `walls` and `steps`."""
    wrappers: Wrappers = ()
    """What wraps a Gymnasium or PettingZoo environment, innermost first. Each is a name in
    `gymnasium.wrappers`, `FILE.py:NAME`, `PACKAGE.MODULE:NAME`, or a mapping from one of those to
    its keyword arguments. They are code, so somebody else's need `--trust`."""
    atari: bool = False
    """Prepare an Atari game in the standard way: no-op starts, 4 frames a step, FIRE to start, and
    the last 4 screens at 84 x 84 in gray. Learning sees clipped rewards and a lost life as an end,
    while scores are of whole games. It applies before `wrappers`."""
    max_steps: Count | None = None
    """Steps, or moves in a game, after which an episode is cut off. It replaces the limit of a
    Gymnasium or envpool id, and applies on top of any other environment's own limit."""
    zero_sum: bool | None = None
    """Whether what one player wins, the others lose, as a turn-based game assumes by default. Set
    it to false for a cooperative game, or to true to give each of several agents who act at once
    a seat as a rival."""
    image_size: Annotated[tuple[Count, Count], BeforeValidator(_as_pair)] | None = None
    """Resize images to `[height, width]`, or to a square of this side. Not for JAX environments,
    nor for envpool, which has its own setting in `env_kwargs`."""
    grayscale: bool = False
    """Turn RGB images gray. Not for JAX environments, nor for envpool."""
    frame_stack: Count = 1
    """How many of the latest images are shown together, as channels. Not for JAX environments or
    envpool, nor for turn-based games, where a player would see the others' views."""
    observation_fields: Names | None = None
    """A name for each number of an observation, in order: a list, or a mapping from names to
    meanings. They replace the environment's own, or else `field_0`, `field_1` and so on."""
    action_names: Names | None = None
    """A name for each discrete action or continuous dimension, in order: a list, or a mapping from
    names to meanings. They replace the environment's own, or else `action_0` and so on."""
    world_description: str | None = None
    """The world and the goal, for a model to read. State the facts, and leave the strategy to
    training."""

    @property
    def library(self) -> EnvLibrary:
        """The library that makes this environment."""
        return library_of(self.env_id)

    @property
    def name(self) -> str:
        """The id within the library, or the reference to the factory."""
        return split_id(self.env_id)[1]

    @property
    def code(self) -> str | None:
        # Gymnasium imports whatever stands before a colon.
        return self.name if ":" in self.name else None

    @property
    def needs_trust(self) -> tuple[str, ...]:
        return (*super().needs_trust, *wrapper_code(self.wrappers))

    @model_validator(mode="after")
    def _refuse_what_the_library_lacks(self) -> Self:
        reasons = self.library.refuses
        for key in self.given(reasons):
            raise SettingError(key, reasons[key])
        if self.library.is_jax or self.library.make_vector:
            for key in self.given(("wrappers", "atari")):
                library = split_id(self.env_id)[0]
                raise SettingError(key, f"can't apply to {library}'s environments; remove it")
        return self

    @model_validator(mode="after")
    def _refuse_what_atari_decides(self) -> Self:
        if self.atari:
            advice = "is decided by atari: true. Remove it, or set atari: false"
            for key in self.given(IMAGE_KEYS):
                raise SettingError(key, advice)
            if self.env_kwargs.get("frameskip", 1) != 1:
                raise SettingError("env_kwargs.frameskip", advice)
        return self
