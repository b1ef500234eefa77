"""Settings of the duel. Its cards and decks are in `coachbox.envs.duel`, and load when needed."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from coachbox.configs.errors import ConfigError
from coachbox.configs.plugins import late
from coachbox.configs.schemas.base import Count, Fraction, Integer, SettingError
from coachbox.configs.schemas.envs.base import EnvConfig

BUILTIN_DECK_NAMES = ("yugi", "kaiba", "old-school")

_to_stored = late("coachbox.envs.duel.cards.decks:to_stored")
_from_stored = late("coachbox.envs.duel.cards.decks:from_stored")


class Duel(EnvConfig):
    """Two players duel at Yu-Gi-Oh!, with the cards that `coachbox cards` lists."""

    host_env = "coachbox.envs.duel.host:DuelHost"

    env_id: Literal["duel"] = "duel"

    deck: tuple[str, ...] = BUILTIN_DECK_NAMES
    """The decks from which each player is dealt one before every duel, at most 500. Give built-in
    names, `.ydk` files, folders of them, `ydke://` links or, from Python, `Deck` objects. A run
    stores them as names and links, so it needs none of the files later. Setting it drops any
    `deck1` and `deck2` of the run, or of the file that is extended."""
    deck1: tuple[str, ...] | None = None
    """Replaces `deck` for the player who starts. It may also name decks that `deck` has."""
    deck2: tuple[str, ...] | None = None
    """Replaces `deck` for the player who goes second. It may also name decks that `deck` has."""
    shuffle: bool = True
    """If false, no deck is ever shuffled, even by an effect, and the first card listed is drawn
    first."""
    max_options: Annotated[Integer, Field(ge=2, le=256)] = 24
    """How many options a player is shown at once, from 2 to 256. If there are more, the last one
    turns to the next page."""
    n_history_actions: Annotated[Count, Field(le=128)] = 16
    """How many of the latest events an observation holds, at most 128."""
    max_steps: Count = 2000
    """Decisions, by both players together, after which a duel is cut off with no winner."""
    reward_shaping: Fraction = 0.0
    """From 0 to 1: how much of the result is paid early in training, as a player gains a lead in
    life points, cards and strength. A duel's rewards still add up to 1, -1 or 0, and no score
    includes the early part."""
    auto_pass: Fraction = 0.0
    """In training only, the share of the chances to activate a card that are passed without asking,
    where there is no summon, attack or chain to answer. They are a third of all decisions."""
    resign_at: Fraction = 1.0
    """In training only, a player resigns when the other's lead, as `reward_shaping` measures it
    from 0 to 1, is above this. One duel in ten is played out, so that it learns to finish."""
    even_decks: bool = False
    """In training only, deal a pair of decks less often the more surely one of them wins, but for
    one duel in ten. Each environment keeps its own count, so this suits only a few decks."""

    def decks_of(self, seat: int) -> Any:
        """The tuple of `Deck`s from which this player is dealt one."""
        return _from_stored((self.deck1, self.deck2)[seat] or self.deck)

    @field_validator("deck", "deck1", "deck2", mode="before")
    @classmethod
    def _as_names_and_links(cls, given: object, info: ValidationInfo) -> Any:
        if given is None and info.field_name != "deck":
            return None
        try:
            return _to_stored(given, info.data.get("deck", ()))
        except ConfigError as error:
            problems = str(error).removesuffix(".")
            gap = "\n" if "\n" in problems else " "
            raise SettingError("", f"can't be used:{gap}{problems}") from None
