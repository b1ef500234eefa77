"""Settings of environments from other libraries, and of the user's own."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from coachbox.configs.code import checked_reference
from coachbox.configs.schemas.base import Count, SettingError
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.names import Names
from coachbox.configs.suggestions import nearest

LIBRARIES = ("gymnasium", "pettingzoo", "envpool", "pgx", "mettagrid")
_VERSIONED = re.compile(r"-v\d+$")


def is_external(env_id: str) -> bool:
    """Whether an id has the form of one from outside coachbox."""
    return ":" in env_id or bool(_VERSIONED.search(env_id))


def _parts(env_id: str) -> tuple[str, str]:
    library, colon, name = env_id.partition(":")
    if colon and library in LIBRARIES:
        return library, name
    return "gymnasium" if not colon or _VERSIONED.search(env_id) else "factory", env_id


def _checked_id(value: Any) -> str:
    if callable(value):
        return checked_reference(value)
    library, name = _parts(env_id := str(value))
    module, colon, _ = name.partition(":")
    if library == "factory":
        try:
            return checked_reference(name)
        except ValueError:
            match = nearest(module, LIBRARIES)
            raise ValueError(
                f"should be FILE.py:FACTORY or PACKAGE.MODULE:FACTORY, or start with one of "
                f"{', '.join(LIBRARIES)}" + (f" (perhaps {match})" if match else "")
            ) from None
    if not name:
        raise ValueError(f"should name an environment after {library}:")
    if colon and (library != "gymnasium" or name.count(":") > 1 or module.endswith(".py")):
        raise ValueError("should be LIBRARY:ID, MODULE:GYMNASIUM_ID or FILE.py:FACTORY")
    return env_id


def _as_pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


class ExternalEnv(EnvConfig):
    """An environment by id: `LIBRARY:NAME`, a Gymnasium id alone, or `FILE.py:FACTORY`."""

    env_id: Annotated[str, BeforeValidator(_checked_id)]
    """From Python, it may be the factory itself."""
    env_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    """Arguments for whatever makes the environment."""
    max_steps: Count | None = None
    """Steps after which an episode is cut off. It replaces a Gymnasium or envpool id's limit."""
    zero_sum: bool | None = None
    """Whether what one seat wins, the others lose. In a turn-based game it is so by default.

    True makes a game of agents who act at once, with a seat for each.
    """
    image_size: Annotated[tuple[Count, Count], BeforeValidator(_as_pair)] | None = None
    """Resize images to [height, width], or to a square of this side."""
    grayscale: bool = False
    """Turn RGB images gray."""
    frame_stack: Count = 1
    """How many of the latest images are shown together, as channels."""
    observation_fields: Names | None = None
    """A name for each number of an observation, in order, or a mapping from names to meanings."""
    action_names: Names | None = None
    """A name for each discrete action, in order, or a mapping from names to meanings."""
    world_description: str | None = None
    """The world and the goal, for a model to read: what is so, and not what to do."""

    @property
    def library(self) -> str:
        """One of `LIBRARIES`, or `factory`."""
        return _parts(self.env_id)[0]

    @property
    def name(self) -> str:
        """The id within the library, or the reference to the factory."""
        return _parts(self.env_id)[1]

    @property
    def code(self) -> str | None:
        # Gymnasium imports whatever stands before a colon.
        return self.name if ":" in self.name else None

    @property
    def image_settings(self) -> list[str]:
        """The keys for images that are set."""
        keys = ("image_size", "grayscale", "frame_stack")
        return [key for key in keys if getattr(self, key) != ExternalEnv.model_fields[key].default]

    @model_validator(mode="after")
    def _refuse_what_the_library_lacks(self) -> Self:
        if self.zero_sum is not None and self.library in ("gymnasium", "envpool"):
            raise SettingError("zero_sum", "is only for games of several players; remove it")
        for key in self.image_settings:
            if self.library == "envpool":
                raise SettingError(key, "is not for envpool, which has its own in env_kwargs")
            if self.library == "pgx":
                raise SettingError(key, "is not for pgx, which has no images; remove it")
        return self
