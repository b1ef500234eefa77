"""Settings of the duel."""

from typing import Annotated, Literal

from pydantic import Field

from coachbox.configs.duel.decks import BUILTIN_DECKS, Deck
from coachbox.configs.env_config import EnvConfig
from coachbox.configs.schema import Count, Integer


class Duel(EnvConfig):
    """Two players duel at Yu-Gi-Oh!, with the cards that `coachbox cards` lists."""

    env_id: Literal["duel"] = "duel"

    deck: tuple[str, ...] = tuple(BUILTIN_DECKS)
    """The decks from which each player is dealt one, anew for every duel."""
    deck1: tuple[str, ...] | None = None
    """In place of `deck`, for the player who starts."""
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

    def decks_of(self, seat: int) -> tuple[Deck, ...]:
        """The decks that this player may be dealt."""
        return tuple(BUILTIN_DECKS[name] for name in (self.deck1, self.deck2)[seat] or self.deck)
