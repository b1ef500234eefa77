"""The course of a duel: its turns and their phases."""

from collections.abc import Callable
from typing import NoReturn

from coachbox.envs.duel.effects.base import Timing, effect_of
from coachbox.envs.duel.rules import chains, moves, summons
from coachbox.envs.duel.rules.asking import ask, pick_several
from coachbox.envs.duel.rules.battle import attack_options, can_attack, conduct_attack
from coachbox.envs.duel.rules.history import Event
from coachbox.envs.duel.rules.options import Kind, Option, Place, Procedure, Zone
from coachbox.envs.duel.rules.state import Card, Table, TurnAllowance, TurnFlags, TurnPhase

OPENING_HAND = 5
HAND_LIMIT = 6

_LEAVING = (Kind.BATTLE_PHASE, Kind.MAIN_PHASE_2, Kind.END_TURN)
_TO_BATTLE, _TO_MAIN_2, _END_TURN = map(Option, _LEAVING)


def play_duel(table: Table) -> Procedure[NoReturn]:
    """Deal the hands and play turns until `DuelOver` is raised."""
    for player in (0, 1):
        moves.shuffle_deck(table, player)
        moves.draw(table, player, OPENING_HAND)
    while True:
        yield from play_turn(table)


def play_turn(table: Table) -> Procedure[None]:
    """Play one turn. The first of a duel has no draw and no Battle Phase."""
    table.turn, table.turn_player = table.turn + 1, 1 - table.turn_player
    player = table.turn_player
    table.record(player, Event.BEGAN, amount=table.turn)
    table.sides[player].turn.may_battle = table.turn > 1

    table.phase = TurnPhase.DRAW
    if table.turn > 1:
        moves.draw(table, player)
    yield from chains.respond(table)

    table.phase = TurnPhase.STANDBY
    yield from chains.respond(table)

    table.phase = TurnPhase.MAIN_1
    onward = yield from _open_play(table, _main_phase_options)
    if onward is Kind.BATTLE_PHASE:
        onward = yield from _battle_phase(table)
    if onward is Kind.MAIN_PHASE_2:
        table.phase = TurnPhase.MAIN_2
        yield from _open_play(table, _main_phase_options)

    table.phase = TurnPhase.END
    yield from _end_phase(table)


def _open_play(table: Table, options: Callable[[Table], list[Option]]) -> Procedure[Kind]:
    """The turn player acts until they ask to move on, and the opponent lets them."""
    player = table.turn_player
    while True:
        option = yield from ask(player, options(table), table.phase)
        if option.kind in _LEAVING:
            if not (yield from chains.offer_response(table, 1 - player)):
                return option.kind
        elif option.kind in (Kind.ATTACK, Kind.DIRECT_ATTACK):
            yield from conduct_attack(table, option)
            continue
        else:
            yield from _carry_out(table, player, option)
        yield from chains.respond(table)


def _carry_out(table: Table, player: int, option: Option) -> Procedure[None]:
    if option.kind is Kind.ACTIVATE:
        yield from chains.activate(table, player, option)
    elif option.kind in (Kind.SUMMON, Kind.SET_MONSTER):
        table.sides[player].turn.summons_made += 1
        yield from summons.normal_summon(table, player, option)
    elif option.kind is Kind.SET_SPELL_OR_TRAP:
        card = table.card_at(option.place)
        moves.put_on_field(table, card, player, face_up=False)
        table.record(player, Event.SET_SPELL_OR_TRAP, card)
    else:
        summons.change_position(table, table.card_at(option.place))


def _main_phase_options(table: Table) -> list[Option]:
    player = table.turn_player
    side = table.sides[player]
    options = summons.summon_options(table, player) if side.turn.may_summon else []
    options += chains.activation_options(table, player, slow=True)
    options += summons.position_options(table, player)
    for index, card in enumerate(side.hand):
        zone = moves.zone_for(card)
        if zone is Zone.FIELD or (zone is Zone.SPELL and side.has_room(zone)):
            place = Place(player, Zone.HAND, index)
            options.append(Option(Kind.SET_SPELL_OR_TRAP, card.facts, place))
    if table.phase is TurnPhase.MAIN_1 and side.turn.may_battle:
        options.append(_TO_BATTLE)
    return [*options, _END_TURN]


def _battle_phase(table: Table) -> Procedure[Kind]:
    table.phase = TurnPhase.START_STEP
    yield from chains.respond(table)
    table.phase = TurnPhase.BATTLE_STEP
    onward = yield from _open_play(table, _battle_step_options)
    table.phase = TurnPhase.END_STEP
    yield from chains.respond(table)
    return onward


def _battle_step_options(table: Table) -> list[Option]:
    player = table.turn_player
    ready = [monster for monster in table.sides[player].monsters if can_attack(table, monster)]
    attacks = [option for monster in ready for option in attack_options(table, monster)]
    return [*attacks, *chains.activation_options(table, player), _TO_MAIN_2, _END_TURN]


def _end_phase(table: Table) -> Procedure[None]:
    player = table.turn_player
    settled: list[Card] = []
    yield from _do_mandatory(table, settled)
    for card in [one for one in table.in_force if one.turns_left and one.controller != player]:
        card.turns_left -= 1
        if not card.turns_left:
            moves.to_graveyard(table, [card])
    yield from chains.respond(table)
    yield from _do_mandatory(table, settled)  # Last Will may only now have summoned a monster.

    hand = table.sides[player].hand
    if (excess := len(hand) - HAND_LIMIT) > 0:
        discarded = yield from pick_several(table, player, Kind.DISCARD, hand, None, excess)
        moves.to_graveyard(table, discarded, Event.DISCARDED)
    _clear_turn_effects(table)


def _do_mandatory(table: Table, settled: list[Card]) -> Procedure[None]:
    player = table.turn_player
    while mandatory := _mandatory_options(table, settled):
        options = mandatory + chains.activation_options(table, player)
        option = yield from ask(player, options, "End Phase: what comes first?")
        if option not in mandatory:
            yield from chains.activate(table, player, option)
        elif option.kind is Kind.GIVE_BACK:
            moves.switch_control(table, table.card_at(option.place))
            continue
        else:
            settled.append(table.card_at(option.place))
            yield from chains.add_link(table, settled[-1])
        yield from chains.respond(table)


def _mandatory_options(table: Table, settled: list[Card]) -> list[Option]:
    """What must happen in the End Phase, in an order that the turn player chooses."""
    player, mandatory = table.turn_player, []
    for monster in table.sides[player].monsters:
        due = monster.face_up and effect_of(monster).timing is Timing.END_PHASE
        if due and monster not in settled:
            mandatory.append(table.option(Kind.ACTIVATE, monster, player))
        if monster.flags.borrowed:
            mandatory.append(table.option(Kind.GIVE_BACK, monster, player))
    return mandatory


def _clear_turn_effects(table: Table) -> None:
    table.gains_reversed = False
    for side in table.sides:
        side.turn = TurnAllowance()
        for card in side.monsters + side.back_row:
            card.flags = TurnFlags()
