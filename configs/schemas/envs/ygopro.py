"""Settings of `YGOPro-v1`, the full game as ygo-agent's ygoenv plays it."""

from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, ValidationInfo, field_validator

from coachbox.configs.code import AbsolutePath
from coachbox.configs.errors import ConfigError
from coachbox.configs.plugins import late
from coachbox.configs.schemas.base import Count, Integer, SettingError
from coachbox.configs.schemas.envs.external import ExternalEnv

YGOPRO_ID = "YGOPro-v1"

_to_links = late("coachbox.envs.adapters.ygopro.decks:to_links")


class YGOPro(ExternalEnv):
    """The full Yu-Gi-Oh! game with any cards, for those who have built ygoenv.

    The default paths are within the checkout from which ygoenv is installed.
    """

    env_id: Literal["YGOPro-v1"] = "YGOPro-v1"

    env_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    """ygoenv's `max_cards`, and `timeout`: the seconds (30) that one step may take."""
    deck: tuple[str, ...] | None = None
    """The decks from which each player is dealt one: `.ydk` files, folders of them or `ydke://`
    links, of any cards in the code list. By default, `assets/deck`. A run stores those that you
    name as links, so it needs none of the files later."""
    deck1: tuple[str, ...] | None = None
    """Replaces `deck` for the player who starts, and may name one of `deck`'s files."""
    deck2: tuple[str, ...] | None = None
    """Replaces `deck` for the player who goes second, as `deck1` does for the first."""
    card_database: AbsolutePath | None = None
    """YGOPro's card database. By default, `assets/locale/en/cards.cdb`."""
    code_list_file: AbsolutePath | None = None
    """The list of the cards that are loaded. Its lines number the cards for the network, so add
    only to its end. By default, `scripts/code_list.txt`."""
    script_dir: AbsolutePath | None = None
    """The folder of the cards' Lua scripts. They are code, so somebody else's need `--trust`. By
    default, `scripts/script`."""
    max_options: Annotated[Integer, Field(ge=2, le=256)] = 24
    """How many options a player is shown, from 2 to 256. ygoenv drops any further ones."""
    n_history_actions: Annotated[Count, Field(le=256)] = 32
    """How many of their own latest choices a player is shown, at most 256."""
    max_steps: Count = 1000
    """Decisions after which the player with more life points wins."""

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
