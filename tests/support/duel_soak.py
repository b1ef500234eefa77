"""Random duels, checked at every step. For tests and benchmarks, so it needs no pytest."""

from itertools import product
from random import Random

from coachbox.envs.duel import Engine, Zone
from coachbox.envs.duel.cards.decks import BUILTIN_DECKS

PAIRS = list(product(BUILTIN_DECKS, repeat=2))
MOST_STEPS = 5000


def builtin_decks(seed):
    """Each pair in turn."""
    return [BUILTIN_DECKS[name].passcodes for name in PAIRS[seed % len(PAIRS)]]


def soak(decks, seed):
    """Play a duel to its end and return it, or raise an AssertionError that names the seed."""
    engine, chance = Engine(*decks, seed), Random(seed)
    try:
        cards = set(placed_cards(engine.table))
        assert len(cards) == sum(map(len, decks)), "a card was lost in the deal"
        while engine.decision:
            assert len(engine.answers) < MOST_STEPS, "the duel does not end"
            assert len(set(engine.options)) == len(engine.options) > 1, engine.labels()
            engine.play(chance.randrange(len(engine.options)))
            placed = placed_cards(engine.table)
            assert len(placed) == len(cards), "a card is in two places, or in none"
            assert set(placed) == cards, "a card has been replaced"
            check_field(engine.table)
    except Exception as error:
        raise AssertionError(f"seed {seed}, step {len(engine.answers)}: {error!r}") from error
    return engine


def placed_cards(table):
    """Each card as often as it is found. It must itself know where that is."""
    found = []
    for player, side in enumerate(table.sides):
        for zone, cards in (*side.piles.items(), *side.rows.items()):
            for card in filter(None, cards):
                assert card.zone is zone, card
                assert card.controller == player, card
                assert card.owner == player or zone is Zone.MONSTER, card
                found.append(card)
    return found


def check_field(table):
    for side in table.sides:
        monsters, spells, field = side.rows.values()
        assert side.monsters == [card for card in monsters if card]
        assert side.back_row == [card for card in spells + field if card]
        assert all(card.face_up or card.defending for card in side.monsters)
        assert all(sum(side.copies[zone]) == len(pile) for zone, pile in side.piles.items())
        in_hand = [card.facts for card in side.hand]
        assert all(side.shown.count(one) <= in_hand.count(one) for one in side.shown)
    for card in table.in_force:
        assert card.face_up, card
        assert card.zone in (Zone.MONSTER, Zone.SPELL, Zone.FIELD), card
        assert card.facts.subtype != "equip" or card.equipped_to.zone is Zone.MONSTER, card
