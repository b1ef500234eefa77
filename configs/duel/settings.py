"""Settings of the duel."""

from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from coachbox.configs.duel.decks import BUILTIN_DECKS, Deck
from coachbox.configs.duel.sources import read_decks
from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.base import Count, Fraction, Integer, SettingError
from coachbox.configs.schemas.envs.base import EnvConfig


class Duel(EnvConfig):
    """Two players duel at Yu-Gi-Oh!, with the cards that `coachbox cards` lists."""

    env_id: Literal["duel"] = "duel"

    deck: tuple[str, ...] = tuple(BUILTIN_DECKS)
    """The decks from which each player is dealt one, anew for every duel.

    Give built-in names, `.ydk` files, folders of them, `ydke://` links or `Deck`s. Only built-in
    names and links are kept, so that a stored config needs no other file.
    """
    deck1: tuple[str, ...] | None = None
    """In place of `deck`, for the player who starts. It may also name decks of `deck`."""
    deck2: tuple[str, ...] | None = None
    """In place of `deck`, for the other."""
    shuffle: bool = True
    """Without it, each deck is drawn in the order in which it lists its cards."""
    max_options: Annotated[Integer, Field(ge=2, le=256)] = 24
    """Options shown at once. Where there are more, the last one leads to the next page."""
    n_history_actions: Annotated[Count, Field(le=128)] = 16
    """How many of the latest public events a player is shown."""
    max_steps: Count = 2000
    """Decisions, by both players, after which a duel is cut off as a draw."""
    reward_shaping: Fraction = 0.0
    """How much of the result is paid early, as a player gains a lead. The total is the same."""

    def decks_of(self, seat: int) -> tuple[Deck, ...]:
        """The decks that this player may be dealt."""
        return _decks((self.deck1, self.deck2)[seat] or self.deck)

    @field_validator("deck", "deck1", "deck2", mode="before")
    @classmethod
    def _self_contained(cls, given: object, info: ValidationInfo) -> tuple[str, ...] | None:
        if given is None and info.field_name != "deck":
            return None
        named = BUILTIN_DECKS | {deck.name: deck for deck in _decks(info.data.get("deck", ()))}
        try:
            decks = read_decks(given, named)
        except ConfigError as error:
            problems = str(error).removesuffix(".")
            gap = "\n" if "\n" in problems else " "
            raise SettingError("", f"can't be used:{gap}{problems}") from None
        return tuple(
            deck.name if deck == BUILTIN_DECKS.get(deck.name) == named[deck.name] else deck.link
            for deck in decks
        )


@lru_cache(maxsize=64)
def _decks(stored: tuple[str, ...]) -> tuple[Deck, ...]:
    return read_decks(stored) if stored else ()
