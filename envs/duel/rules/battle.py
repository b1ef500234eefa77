"""One attack, from its declaration to the end of its Damage Step."""

from typing import NamedTuple

from coachbox.envs.duel.effects.base import (
    Restriction,
    Timing,
    effect_of,
    is_ruled,
    strength,
    trigger,
)
from coachbox.envs.duel.rules import moves
from coachbox.envs.duel.rules.asking import ask
from coachbox.envs.duel.rules.chains import respond
from coachbox.envs.duel.rules.history import Event
from coachbox.envs.duel.rules.options import PASS, Kind, Option, Procedure, Zone
from coachbox.envs.duel.rules.state import Attack, Card, Table, TurnPhase


class BattleResult(NamedTuple):
    """The result of damage calculation. Each pair is the attacker's side, then the defender's."""

    margin: int
    """By how much the attacker is the stronger."""
    damage: tuple[int, int]
    destroyed: tuple[bool, bool]


def can_attack(table: Table, monster: Card) -> bool:
    """Whether a monster could still declare an attack in its controller's Battle Phase."""
    if monster.defending or monster.flags.attacked:
        return False
    return not (table.in_force and is_ruled(table, Restriction.NOT_ATTACKING, monster))


def attack_options(table: Table, attacker: Card) -> list[Option]:
    """A monster's possible attacks: on each opposing monster, or directly if there is none."""
    player, place = attacker.controller, table.place_of(attacker)
    options = [
        Option(
            Kind.ATTACK,
            attacker.facts,
            place,
            table.place_of(target),
            target.facts if target.seen_by(player) else None,
        )
        for target in table.sides[1 - player].monsters
    ]
    if not options or attacker.flags.attacks_directly:
        options.append(Option(Kind.DIRECT_ATTACK, attacker.facts, place))
    return options


def battle_result(table: Table, attacker: Card, target: Card | None) -> BattleResult:
    """Calculate a battle's damage without applying it."""
    margin, fights_back = strength(table, attacker)[0], False
    ties = False
    if target:
        fights_back = not target.defending
        ties = fights_back and margin > 0  # Two monsters with no ATK can't destroy each other.
        margin -= strength(table, target)[target.defending]
    hurts = not target or fights_back or effect_of(attacker).pierces
    tied = ties and margin == 0
    ours, theirs = (
        not table.sides[player].turn.shielded
        for player in (attacker.controller, 1 - attacker.controller)
    )
    return BattleResult(
        margin,
        (max(0, -margin) if ours else 0, max(0, margin) if hurts and theirs else 0),
        (
            ours and ((fights_back and margin < 0) or tied),
            theirs and target is not None and (margin > 0 or tied),
        ),
    )


def conduct_attack(table: Table, option: Option) -> Procedure[None]:
    """Carry out one of `attack_options`.

    If an opposing monster comes or goes before the Damage Step, the attack is replayed: it may be
    aimed anew or given up, but it is not declared again, and the monster has had its attack.
    """
    attacker = table.card_at(option.place)
    attacker.flags.attacked = True
    player, replayed = attacker.controller, False
    while option.kind is not Kind.PASS:
        target = table.card_at(option.target) if option.target else None
        table.attack = Attack(attacker, target, just_declared=not replayed)
        event = Event.ATTACKED if target else Event.ATTACKED_DIRECTLY
        table.record(
            player, event, attacker, other=target.facts if target and target.face_up else None
        )
        moves_before = table.sides[1 - player].monster_moves
        yield from respond(table)
        if attacker.zone is not Zone.MONSTER or attacker.defending:
            break
        if moves_before == table.sides[1 - player].monster_moves:
            yield from _damage_step(table, attacker, target)
            break
        replayed, table.attack.target = True, None
        options = [*attack_options(table, attacker), PASS]
        option = yield from ask(player, options, "Replay: aim anew, or pass", attacker.facts)
    table.attack, table.phase = None, TurnPhase.BATTLE_STEP


def _damage_step(table: Table, attacker: Card, target: Card | None) -> Procedure[None]:
    table.phase = TurnPhase.DAMAGE_STEP
    yield from respond(table)

    table.phase = TurnPhase.BEFORE_CALCULATION
    if target and not target.face_up:
        moves.flip(table, target)
        table.record(target.controller, Event.FLIPPED, target)
    flip_effects, table.triggered = table.triggered, []
    yield from respond(table)

    result, player = battle_result(table, attacker, target), attacker.controller
    moves.lose_life(table, player, result.damage[0])
    moves.lose_life(table, 1 - player, result.damage[1])
    fighters = [attacker, target] if target else [attacker]
    for monster, destroyed in zip(fighters, result.destroyed, strict=False):
        monster.flags.doomed = destroyed
    table.in_force = [card for card in table.in_force if not card.flags.doomed]

    table.phase, table.triggered = TurnPhase.AFTER_CALCULATION, flip_effects
    for monster in fighters:
        trigger(table, Timing.AFTER_CALCULATION, monster)
    yield from respond(table)
    moves.to_graveyard(table, [monster for monster in fighters if monster.flags.doomed])
