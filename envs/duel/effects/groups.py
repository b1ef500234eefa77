"""Groups of cards that several effects refer to, relative to the effect's own card."""

from coachbox.envs.duel.rules.options import Zone
from coachbox.envs.duel.rules.state import Card, Side, Table


def own_side(table: Table, card: Card) -> Side:
    return table.sides[card.controller]


def other_side(table: Table, card: Card) -> Side:
    return table.sides[1 - card.controller]


def all_monsters(table: Table, _: Card) -> list[Card]:
    return table.monsters


def face_up_monsters(table: Table, _: Card) -> list[Card]:
    return [monster for monster in table.monsters if monster.face_up]


def opposing_monsters(table: Table, card: Card) -> list[Card]:
    return other_side(table, card).monsters


def has_room(table: Table, card: Card) -> bool:
    return own_side(table, card).has_room()


def is_dragon_in_play(card: Card) -> bool:
    return card.facts.race == "Dragon" and card.face_up and card.zone is Zone.MONSTER


def set_or_face_up(table: Table, category: str) -> list[Card]:
    """The set cards of both back rows, and the face-up ones of this category."""
    return [card for card in table.back_rows if not card.face_up or card.facts.category == category]
