"""The pool of cards, as printed. `coachbox.envs.duel.effects` has what they do."""

import csv
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True, slots=True, eq=False)
class CardFacts:
    """One row of `cards.csv`."""

    number: int
    """The row, from 1. Networks know a card by it, so a new card goes at the end of the file."""
    passcode: int
    name: str
    category: str
    """`monster`, `spell` or `trap`."""
    subtype: str
    """`normal`, `effect`, `flip`, `equip`, `field` or `continuous`."""
    race: str
    attribute: str
    level: int
    attack: int
    defence: int
    text: str

    @property
    def kind(self) -> str:
        """Such as `flip monster`."""
        return f"{self.subtype} {self.category}"

    @property
    def tributes(self) -> int:
        """How many monsters its Normal Summon costs."""
        return 0 if self.level < 5 else 1 if self.level < 7 else 2

    def __deepcopy__(self, memo: object) -> "CardFacts":
        return self


def _facts(number: int, row: list[str]) -> CardFacts:
    code, name, kind, race, attribute, *figures, text = row
    subtype, category = kind.split()
    level, attack, defence = (int(figure or 0) for figure in figures)
    return CardFacts(
        number, int(code), name, category, subtype, race, attribute, level, attack, defence, text
    )


_, *_ROWS = csv.reader((files(__package__) / "cards.csv").read_text("utf-8").splitlines())

POOL = tuple(_facts(number, row) for number, row in enumerate(_ROWS, 1))
BY_PASSCODE = {facts.passcode: facts for facts in POOL}
BY_NAME = {facts.name: facts for facts in POOL}

# Card databases give each further artwork of a card a passcode of its own. The two ranges run from
# the lowest passcode known to the highest.
_ARTWORKS = {
    "Blue-Eyes White Dragon": [*range(89631133, 89631156)],
    "Celtic Guardian": [91152257, 91152258],
    "Dark Magician": [*range(46986409, 46986431), 36996508],
    "Dian Keto the Cure Master": [84257640],
    "Gaia The Fierce Knight": [6368039],
    "Gyakutenno Megami": [31122091],
    "La Jinn the Mystical Genie of the Lamp": [97590748],
    "Monster Reborn": [83764719],
    "Summoned Skull": [70781053, 70781054, 70781055],
    "Ultimate Offering": [80604092],
}
_ARTWORK_SPAN = 20

BY_ANY_PASSCODE = {
    passcode: BY_NAME[name] for name, passcodes in _ARTWORKS.items() for passcode in passcodes
} | BY_PASSCODE
"""The pool, under the passcodes of all its known artworks."""


def likely_original(passcode: int) -> CardFacts | None:
    """The pool's card with a nearby passcode, of which this may be a newer artwork."""
    return next((card for card in POOL if abs(card.passcode - passcode) < _ARTWORK_SPAN), None)
