"""Bringing monsters to the field, and changing their positions."""

from coachbox.envs.duel.cards.pool import BY_NAME
from coachbox.envs.duel.effects.base import Restriction, Timing, effect_of, is_ruled, trigger
from coachbox.envs.duel.rules import moves
from coachbox.envs.duel.rules.asking import ask, pick, pick_several
from coachbox.envs.duel.rules.history import Event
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
    moves.to_graveyard(table, tributes, Event.TRIBUTED, by=player)
    moves.put_on_field(table, card, player, face_up=face_up, defending=not face_up)
    table.record(player, Event.SUMMONED if face_up else Event.SET_MONSTER, card)
    if face_up:
        _after_summon(table, card)


def can_be_special_summoned(card: Card) -> bool:
    return card.facts.category == "monster" and effect_of(card).special_summon


def special_summon(table: Table, player: int, card: Card) -> Procedure[None]:
    """Summon face-up, in the position that the player chooses. With no room, nothing happens."""
    if not table.sides[player].has_room():
        return
    kinds = (Kind.TO_ATTACK_POSITION, Kind.TO_DEFENCE_POSITION)
    options = [table.option(kind, card, player) for kind in kinds]
    answer = yield from ask(player, options, "Choose a position", card.facts)
    moves.put_on_field(table, card, player, face_up=True, defending=answer.kind is kinds[1])
    table.record(player, Event.SPECIAL_SUMMONED, card)
    moves.enforce_positions(table)


def last_will_choices(table: Table, player: int) -> list[Card]:
    """The monsters that Last Will could summon, sorted so as not to reveal the deck's order."""
    side = table.sides[player]
    if not (side.turn.last_wills and side.turn.lost_a_monster and side.has_room()):
        return []
    copies = {
        card.facts.number: card
        for card in side.deck
        if can_be_special_summoned(card) and card.facts.attack <= _LAST_WILL_ATTACK
    }
    return [copies[number] for number in sorted(copies)]


def summon_by_last_will(table: Table, player: int) -> Procedure[None]:
    """Make the summon that Last Will has granted. It starts no chain."""
    choices = last_will_choices(table, player)
    monster = yield from pick(table, player, Kind.SPECIAL_SUMMON, choices, LAST_WILL.card)
    table.sides[player].turn.last_wills -= 1
    yield from special_summon(table, player, monster)
    moves.shuffle_deck(table, player)


def position_options(table: Table, player: int) -> list[Option]:
    """The changes of position: once a turn for a monster that has not arrived or attacked in it."""
    options = []
    for monster in table.sides[player].monsters:
        if monster.flags.arrived or monster.flags.turned or monster.flags.attacked:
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
    monster.defending, monster.flags.turned = not monster.defending, True
    if monster.face_up:
        event = Event.TO_DEFENCE_POSITION if monster.defending else Event.TO_ATTACK_POSITION
        table.record(monster.controller, event, monster)
    else:
        moves.flip(table, monster, Event.FLIP_SUMMONED)
        _after_summon(table, monster)


def _after_summon(table: Table, summoned: Card) -> None:
    table.summoned = summoned
    moves.enforce_positions(table)
    for card in table.in_force:
        trigger(table, Timing.MONSTER_SUMMONED, card)


def _offered(table: Table, player: int) -> list[Card]:
    """The opposing monsters that this player's Tributes must include."""
    if player != table.turn_player:
        return []
    return [monster for monster in table.sides[1 - player].monsters if monster.flags.offered]
