"""Settings of `YGOPro-v1`, the full game as ygo-agent's ygoenv plays it."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from coachbox.configs.code import absolute_path
from coachbox.configs.duel.ydk import (
    MAX_BYTES,
    DeckList,
    is_link,
    parse_ydk,
    parse_ydke,
    write_ydke,
)
from coachbox.configs.errors import ConfigError
from coachbox.configs.external_envs import ExternalEnv
from coachbox.configs.schema import Count, Integer, SettingError

YGOPRO_ID = "YGOPro-v1"
_MAIN_SIZES, _LARGEST_EXTRA = range(40, 61), 15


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

    @field_validator("deck", "deck1", "deck2", mode="before")
    @classmethod
    def _as_links(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None:
            return None
        named = {parse_ydke(link).name: link for link in info.data.get("deck") or ()}
        sources = given if isinstance(given, list | tuple) else [given]
        if not sources:
            raise ValueError("should name at least one deck")
        try:
            return tuple(
                link for one in sources for link in read_decks(named.get(str(one), str(one)))
            )
        except ConfigError as error:
            raise SettingError("", f"can't be used: {str(error).rstrip('.')}") from None

    @model_validator(mode="after")
    def _refuse_what_ygoenv_lacks(self) -> Self:
        for key in [*self.image_settings, *["zero_sum"] * (self.zero_sum is not None)]:
            raise SettingError(key, f"is not for {YGOPRO_ID}; remove it")
        return self


def read_decks(source: str) -> list[str]:
    """A link for each deck in a file, a folder or a link."""
    if is_link(source):
        return [_checked_link(parse_ydke(source), "the link")]
    path = Path(absolute_path(source))
    try:
        # ygo-agent keeps its tokens in `_tokens.ydk`, which is not a deck.
        files = sorted(path.glob("[!_.]*.ydk")) if path.is_dir() else [path]
        if not files:
            raise ConfigError(f"{path} holds no .ydk file.")
        return [_checked_link(_read(file), str(file)) for file in files]
    except OSError as error:
        raise ConfigError(
            f"{error.filename}: {error.strerror}. Give a .ydk file, a folder or a ydke:// link."
        ) from None


def _read(file: Path) -> DeckList:
    if file.stat().st_size > MAX_BYTES or not file.is_file():
        raise ConfigError(f"{file} is not a .ydk file.")
    return replace(parse_ydk(file.read_bytes(), str(file)), name=file.stem)


def _checked_link(deck: DeckList, source: str) -> str:
    if len(deck.main) not in _MAIN_SIZES or len(deck.extra) > _LARGEST_EXTRA:
        raise ConfigError(
            f"{source} has {len(deck.main)} cards and {len(deck.extra)} in its Extra Deck. "
            f"It should have 40 to 60, and at most {_LARGEST_EXTRA}."
        )
    return write_ydke(replace(deck, side=()))
