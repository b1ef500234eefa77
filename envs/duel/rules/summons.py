"""Bringing monsters to the field, and changing their positions."""

from coachbox.envs.duel.cards.pool import BY_NAME
from coachbox.envs.duel.effects.base import Restriction, Timing, effect_of, is_ruled, trigger
from coachbox.envs.duel.rules.asking import ask, pick, pick_several
from coachbox.envs.duel.rules.history import Deed
from coachbox.envs.duel.rules.moves import (
    enforce_positions,
    flip,
    put_on_field,
    shuffle_deck,
    to_graveyard,
)
from coachbox.envs.duel.rules.options import Kind, Option, Place, Procedure, Zone
from coachbox.envs.duel.rules.state import Card, Table

LAST_WILL = Option(Kind.ACTIVATE, BY_NAME["Last Will"])
_LAST_WILL_ATTACK = 1500


def summon_options(table: Table, player: int) -> list[Option]:
    """The Normal Summons and Sets that the field allows, whatever the turn's allowance."""
    side, options = table.sides[player], []
    own, offered = len(side.monsters), len(_offered(table, player))
    for index, card in enumerate(side.hand):
        if card.facts.category != "monster":
            continue
        from_own = max(0, card.facts.tributes - offered)
        if from_own <= own and (from_own or side.has_room()):
            place = Place(player, Zone.HAND, index)
            options.append(Option(Kind.SUMMON, card.facts, place))
            options.append(Option(Kind.SET_MONSTER, card.facts, place))
    return options


def normal_summon(table: Table, player: int, option: Option) -> Procedure[None]:
    """Carry out one of `summon_options`, with its Tributes."""
    card, face_up = table.card_at(option.place), option.kind is Kind.SUMMON
    tributes: list[Card] = []
    for monsters in (_offered(table, player), table.sides[player].monsters):
        if missing := card.facts.tributes - len(tributes):
            tributes += yield from pick_several(
                table, player, Kind.TRIBUTE, monsters, card.facts, missing
            )
    to_graveyard(table, tributes, Deed.TRIBUTED, by=player)
    put_on_field(table, card, player, face_up=face_up, defending=not face_up)
    table.note(player, Deed.SUMMONED if face_up else Deed.SET_MONSTER, card)
    if face_up:
        _announce(table, card)


def can_be_special_summoned(card: Card) -> bool:
    return card.facts.category == "monster" and effect_of(card).special_summon


def special_summon(table: Table, player: int, card: Card) -> Procedure[None]:
    """Face-up, in the position that the player chooses. With no room, nothing happens."""
    if not table.sides[player].has_room():
        return
    kinds = (Kind.TO_ATTACK_POSITION, Kind.TO_DEFENCE_POSITION)
    options = [table.option(kind, card, player) for kind in kinds]
    answer = yield from ask(player, options, "Choose a position", card.facts)
    put_on_field(table, card, player, face_up=True, defending=answer.kind is kinds[1])
    table.note(player, Deed.SPECIAL_SUMMONED, card)
    enforce_positions(table)


def heirs(table: Table, player: int) -> list[Card]:
    """What Last Will could summon now: a copy of each, in an order that tells nothing."""
    side = table.sides[player]
    if not (side.turn.last_wills and side.turn.lost_a_monster and side.has_room()):
        return []
    copies = {
        card.facts.number: card
        for card in side.deck
        if can_be_special_summoned(card) and card.facts.attack <= _LAST_WILL_ATTACK
    }
    return [copies[number] for number in sorted(copies)]


def summon_heir(table: Table, player: int) -> Procedure[None]:
    """Make the summon that Last Will has granted. It starts no chain."""
    heir = yield from pick(table, player, Kind.SPECIAL_SUMMON, heirs(table, player), LAST_WILL.card)
    table.sides[player].turn.last_wills -= 1
    yield from special_summon(table, player, heir)
    shuffle_deck(table, player)


def position_options(table: Table, player: int) -> list[Option]:
    """Once a turn, for a monster that has neither arrived nor attacked in it."""
    options = []
    for monster in table.sides[player].monsters:
        if monster.marks.arrived or monster.marks.turned or monster.marks.attacked:
            continue
        if not monster.face_up:
            options.append(table.option(Kind.FLIP_SUMMON, monster, player))
        elif not monster.defending:
            options.append(table.option(Kind.TO_DEFENCE_POSITION, monster, player))
        elif not is_ruled(table, Restriction.HELD_IN_DEFENCE, monster):
            options.append(table.option(Kind.TO_ATTACK_POSITION, monster, player))
    return options


def change_position(table: Table, monster: Card) -> None:
    """Turn a monster by hand. For a face-down one that is a Flip Summon."""
    monster.defending, monster.marks.turned = not monster.defending, True
    if monster.face_up:
        deed = Deed.TO_DEFENCE_POSITION if monster.defending else Deed.TO_ATTACK_POSITION
        table.note(monster.controller, deed, monster)
    else:
        flip(table, monster)
        table.note(monster.controller, Deed.FLIP_SUMMONED, monster)
        _announce(table, monster)


def _announce(table: Table, summoned: Card) -> None:
    table.summoned = summoned
    enforce_positions(table)
    for card in table.standing:
        trigger(table, Timing.MONSTER_SUMMONED, card)


def _offered(table: Table, player: int) -> list[Card]:
    """The opposing monsters that this player's Tributes must include."""
    if player != table.turn_player:
        return []
    return [monster for monster in table.sides[1 - player].monsters if monster.marks.offered]
