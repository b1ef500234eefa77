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
    options = []
    for target in table.sides[1 - player].monsters:
        seen = target.facts if target.seen_by(player) else None
        options.append(Option(Kind.ATTACK, attacker.facts, place, table.place_of(target), seen))
    if not options or attacker.flags.attacks_directly:
        options.append(Option(Kind.DIRECT_ATTACK, attacker.facts, place))
    return options


def battle_result(table: Table, attacker: Card, target: Card | None) -> BattleResult:
    """Calculate a battle's damage without applying it."""
    attack = strength(table, attacker)[0]
    margin = attack - (strength(table, target)[target.defending] if target else 0)
    fights_back = target is not None and not target.defending
    hurts = not target or fights_back or effect_of(attacker).pierces
    tied = fights_back and margin == 0 and attack > 0  # With no ATK, neither is destroyed.
    ours_exposed = not table.sides[attacker.controller].turn.shielded
    theirs_exposed = not table.sides[1 - attacker.controller].turn.shielded
    taken = max(0, -margin) if ours_exposed else 0
    dealt = max(0, margin) if theirs_exposed and hurts else 0
    is_destroyed = ours_exposed and fights_back and (margin < 0 or tied)
    destroys = theirs_exposed and target is not None and (margin > 0 or tied)
    return BattleResult(margin, (taken, dealt), (is_destroyed, destroys))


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
        seen = target.facts if target and target.face_up else None
        table.record(player, event, attacker, other=seen)
        defenders = table.sides[1 - player].monsters
        yield from respond(table)
        if attacker.zone is not Zone.MONSTER or attacker.defending:
            break
        if table.sides[1 - player].monsters is defenders:  # None has come or gone.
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
