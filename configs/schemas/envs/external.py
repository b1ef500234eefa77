"""Settings of environments from other libraries, and of the user's own."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from coachbox.configs.code import checked_reference
from coachbox.configs.plugins import ENVS, installed, late
from coachbox.configs.schemas.base import Count, SettingError
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.library import EnvLibrary, load_library
from coachbox.configs.schemas.names import Names
from coachbox.configs.suggestions import nearest

IMAGE_KEYS = ("image_size", "grayscale", "frame_stack")
FACTORIES = EnvLibrary(late("coachbox.envs.adapters.external:call_factory"))
"""Stands for the library of an id that names the user's own factory."""

_DEFAULT_LIBRARY = "gymnasium"
_VERSIONED = re.compile(r"-v\d+$")


def library_names() -> list[str]:
    """The installed libraries that `LIBRARY:ID` can name. A name like `Name-v1` is a whole id."""
    return [name for name in installed(ENVS) if not _VERSIONED.search(name)]


def split_id(env_id: str) -> tuple[str | None, str]:
    """Split an id into its library and its name there. A factory's library is None."""
    library, colon, name = env_id.partition(":")
    if library in installed(ENVS):
        return library, name
    return None if colon and not _VERSIONED.search(env_id) else _DEFAULT_LIBRARY, env_id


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
    meanings. Text and rules need them. They replace the environment's attribute of this name."""
    action_names: Names | None = None
    """A name for each discrete action, in order: a list, or a mapping from names to meanings.
    Without it, text and rules call them `action_0`, `action_1` and so on."""
    world_description: str | None = None
    """The world and the goal, for a model to read. State the facts, and leave the strategy to
    training."""

    @property
    def library(self) -> EnvLibrary:
        """The library that makes this environment."""
        name = split_id(self.env_id)[0]
        return load_library(name) if name else FACTORIES

    @property
    def name(self) -> str:
        """The id within the library, or the reference to the factory."""
        return split_id(self.env_id)[1]

    @property
    def code(self) -> str | None:
        # Gymnasium imports whatever stands before a colon.
        return self.name if ":" in self.name else None

    @model_validator(mode="after")
    def _refuse_what_the_library_lacks(self) -> Self:
        reasons = self.library.refuses
        for key in self.given(reasons):
            raise SettingError(key, reasons[key])
        return self
