"""Card databases give each further artwork of a card a passcode of its own."""

from coachbox.configs.duel.cards import BY_NAME, BY_PASSCODE, POOL, CardFacts

# For the two with the most artworks, everything from the lowest passcode known to the highest.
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
    """The card of which this may be a newer artwork. Only a hint: others can lie as near."""
    return next((card for card in POOL if abs(card.passcode - passcode) < _ARTWORK_SPAN), None)
