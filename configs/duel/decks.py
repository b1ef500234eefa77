"""Decks."""

from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Deck:
    """A legal Main Deck of supported cards."""

    name: str
    passcodes: tuple[int, ...]
    """One for each copy. Unshuffled, the first is drawn first."""


BUILTIN_DECKS = {
    name: Deck(
        name,
        tuple(
            int(x) for x in (files(__package__) / f"{name}.ydk").read_text().split() if x.isdigit()
        ),
    )
    for name in ("yugi", "kaiba", "old-school")
}
