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
from coachbox.envs.duel.rules.asking import ask
from coachbox.envs.duel.rules.chains import respond
from coachbox.envs.duel.rules.history import Deed
from coachbox.envs.duel.rules.moves import flip, lose_life, to_graveyard
from coachbox.envs.duel.rules.options import PASS, Kind, Option, Procedure, Zone
from coachbox.envs.duel.rules.state import Attack, Card, Table, TurnPhase


class Clash(NamedTuple):
    """What damage calculation would give, for the attacker's side and then for the other."""

    margin: int
    """By how much the attacker is the stronger."""
    damage: tuple[int, int]
    destroyed: tuple[bool, bool]


def can_attack(table: Table, monster: Card) -> bool:
    """Whether a monster could still declare an attack in its controller's Battle Phase."""
    if monster.defending or monster.marks.attacked:
        return False
    return not (table.standing and is_ruled(table, Restriction.NOT_ATTACKING, monster))


def attack_options(table: Table, attacker: Card) -> list[Option]:
    """Each opposing monster, and the opponent if they have none."""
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
    if not options or attacker.marks.attacks_directly:
        options.append(Option(Kind.DIRECT_ATTACK, attacker.facts, place))
    return options


def clash(table: Table, attacker: Card, target: Card | None) -> Clash:
    """Calculate damage, and change nothing."""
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
    return Clash(
        margin,
        (max(0, -margin) * ours, max(0, margin) * hurts * theirs),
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
    attacker.marks.attacked = True
    player, replayed = attacker.controller, False
    while option.kind is not Kind.PASS:
        target = table.card_at(option.target) if option.target else None
        table.attack = Attack(attacker, target, just_declared=not replayed)
        deed = Deed.ATTACKED if target else Deed.ATTACKED_DIRECTLY
        table.note(
            player, deed, attacker, other=target.facts if target and target.face_up else None
        )
        moves = table.sides[1 - player].monster_moves
        yield from respond(table)
        if attacker.zone is not Zone.MONSTER or attacker.defending:
            break
        if moves == table.sides[1 - player].monster_moves:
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
        flip(table, target)
        table.note(target.controller, Deed.FLIPPED, target)
    flip_effects, table.triggered = table.triggered, []
    yield from respond(table)

    result, player = clash(table, attacker, target), attacker.controller
    lose_life(table, player, result.damage[0])
    lose_life(table, 1 - player, result.damage[1])
    fighters = [attacker, target] if target else [attacker]
    for monster, destroyed in zip(fighters, result.destroyed, strict=False):
        monster.marks.doomed = destroyed
    table.standing = [card for card in table.standing if not card.marks.doomed]

    table.phase, table.triggered = TurnPhase.AFTER_CALCULATION, flip_effects
    for monster in fighters:
        trigger(table, Timing.AFTER_CALCULATION, monster)
    yield from respond(table)
    to_graveyard(table, [monster for monster in fighters if monster.marks.doomed])
