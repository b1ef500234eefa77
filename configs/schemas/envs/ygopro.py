"""Settings of `YGOPro-v1`, the full game as ygo-agent's ygoenv plays it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from coachbox.configs.code import absolute_path
from coachbox.configs.errors import ConfigError
from coachbox.configs.plugins import late
from coachbox.configs.schemas.base import Count, Integer, SettingError
from coachbox.configs.schemas.envs.external import ExternalEnv

YGOPRO_ID = "YGOPro-v1"

_to_links = late("coachbox.envs.adapters.ygopro.decks:to_links")


def _as_path(value: Any) -> Any:
    return absolute_path(value) if isinstance(value, str | Path) else value


_Path = Annotated[str | None, BeforeValidator(_as_path)]


class YGOPro(ExternalEnv):
    """Any cards, for those who have built ygoenv. What is None comes from ygoenv's checkout.

    Decks are read at once and kept as links, so that a run does not depend on their files.
    """

    env_id: Literal["YGOPro-v1"] = "YGOPro-v1"

    deck: tuple[str, ...] | None = None
    """A `.ydk` file, a folder of them or a link. Each player is dealt one for every duel."""
    deck1: tuple[str, ...] | None = None
    """In place of `deck`, for the player who starts. It may name one of `deck`'s."""
    deck2: tuple[str, ...] | None = None
    """Likewise, for the other."""
    card_database: _Path = None
    """YGOPro's `cards.cdb`."""
    code_list_file: _Path = None
    """The passcodes that are loaded. A card's number is that of its line."""
    script_dir: _Path = None
    """The folder of the cards' Lua scripts."""
    max_options: Annotated[Integer, Field(ge=2, le=256)] = 24
    """Options shown at once. ygoenv drops any further ones."""
    n_history_actions: Annotated[Count, Field(le=256)] = 32
    """How many of their own latest choices a player is shown."""
    max_steps: Count = 1000
    """Decisions after which ygoenv gives the duel to whoever has more life points."""

    @property
    def library(self) -> str:
        return "ygoenv"

    @property
    def code(self) -> str | None:
        """ygoenv runs the cards' scripts. Those of its own checkout are the user's."""
        return self.script_dir

    @field_validator("deck", "deck1", "deck2", mode="before")
    @classmethod
    def _as_links(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None:
            return None
        sources = given if isinstance(given, list | tuple) else [given]
        if not sources:
            raise ValueError("should name at least one deck")
        try:
            return _to_links(list(map(str, sources)), info.data.get("deck") or ())
        except ConfigError as error:
            raise SettingError("", f"can't be used: {str(error).rstrip('.')}") from None

    @model_validator(mode="after")
    def _refuse_what_ygoenv_lacks(self) -> Self:
        for key in [*self.image_settings, *["zero_sum"] * (self.zero_sum is not None)]:
            raise SettingError(key, f"is not for {YGOPRO_ID}; remove it")
        return self
