"""What a deck is, which are legal here, and the built-in ones."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

from coachbox.configs.duel.artworks import BY_ANY_PASSCODE, likely_original
from coachbox.configs.duel.ydk import DeckList, parse_ydk, write_ydke

MIN_CARDS, MAX_CARDS = 40, 60
MAX_COPIES = 3


@dataclass(frozen=True)
class Deck:
    """A Main Deck. One that `Duel.decks_of` gives is legal, and has the pool's own passcodes."""

    name: str
    passcodes: tuple[int, ...]
    """One for each copy. Unshuffled, the first is drawn first."""

    @property
    def link(self) -> str:
        """The whole deck, with its name, as `ydke://…`."""
        return write_ydke(DeckList(self.passcodes, name=self.name))


def size_problems(listed: DeckList) -> Iterator[str]:
    """What is wrong with the number of cards. The Side Deck takes no part in a single duel."""
    if not MIN_CARDS <= len(listed.main) <= MAX_CARDS:
        yield f"has {_cards(listed.main)} in its Main Deck, which needs {MIN_CARDS} to {MAX_CARDS}."
    if listed.extra:
        # Xyz and Link Monsters need no other card, so without them it would be another deck.
        yield f"has {_cards(listed.extra)} in its Extra Deck, which duels here lack. Empty it."


def card_problems(listed: DeckList) -> Iterator[str]:
    """A line for each card of the Main Deck that is unsupported, or there too often."""
    for card, copies in Counter(BY_ANY_PASSCODE.get(code, code) for code in listed.main).items():
        if not isinstance(card, int):
            if copies > MAX_COPIES:
                yield f"has {copies} copies of {card.name}, and {MAX_COPIES} is the most."
        elif near := likely_original(card):
            yield f"{card} is not a supported card. If it is {near.name}, write {near.passcode}."
        else:
            yield f"{card} is not a supported card."


def _cards(passcodes: tuple[int, ...]) -> str:
    return "1 card" if len(passcodes) == 1 else f"{len(passcodes)} cards"


BUILTIN_DECKS = {
    name: Deck(name, parse_ydk((files(__package__) / f"{name}.ydk").read_bytes()).main)
    for name in ("yugi", "kaiba", "old-school")
}
