"""The Trap Cards."""

from coachbox.envs.duel.effects import groups
from coachbox.envs.duel.effects.base import Restriction, Targets, Timing, attack_of, effect, rule
from coachbox.envs.duel.rules import moves
from coachbox.envs.duel.rules.asking import ask
from coachbox.envs.duel.rules.options import Kind, Procedure
from coachbox.envs.duel.rules.state import BATTLE_PHASE, MAIN_PHASES, Card, ChainLink, Table
from coachbox.envs.duel.rules.summons import normal_summon, summon_options

_ANY_FACE_UP = [Targets(Kind.STRENGTHEN, groups.face_up_monsters)]


@rule("Dragon Capture Jar", Restriction.HELD_IN_DEFENCE, timing=Timing.FAST)
def dragon_capture_jar(_table: Table, _jar: Card, monster: Card) -> bool:
    return groups.is_dragon_in_play(monster)


def _can_offer(table: Table, card: Card) -> bool:
    phases = MAIN_PHASES if card.controller == table.turn_player else BATTLE_PHASE
    if table.phase not in phases:
        return False
    monsters = {option.place for option in summon_options(table, card.controller)}
    return len(monsters) > sum(link.card is card for link in table.chain)


@effect("Ultimate Offering", Timing.FAST, life_cost=500, needs=_can_offer)
def ultimate_offering(table: Table, link: ChainLink) -> Procedure[None]:
    if link.card in table.in_force and (options := summon_options(table, link.player)):
        option = yield from ask(link.player, options, "Choose a monster", link.card.facts)
        yield from normal_summon(table, link.player, option)


@effect("Castle Walls", Timing.UNTIL_CALCULATION, targets=_ANY_FACE_UP)
def castle_walls(_: Table, link: ChainLink) -> None:
    for monster in link.targets:
        monster.flags.defence_gain += 500


def _declared_attacker(table: Table, card: Card) -> list[Card]:
    attack, defends = table.attack, card.controller != table.turn_player
    return [attack.attacker] if attack and attack.just_declared and defends else []


@effect("Dimensional Prison", Timing.FAST, targets=[Targets(Kind.BANISH, _declared_attacker)])
def dimensional_prison(table: Table, link: ChainLink) -> None:
    for monster in list(link.targets):
        if not monster.defending:  # Or its attack has been stopped.
            moves.banish(table, monster)


@effect("Just Desserts", Timing.FAST, needs=groups.opposing_monsters)
def just_desserts(table: Table, link: ChainLink) -> None:
    victim = 1 - link.player
    moves.lose_life(table, victim, 500 * len(table.sides[victim].monsters))


@effect("Mirror Force", Timing.FAST, needs=_declared_attacker)
def mirror_force(table: Table, link: ChainLink) -> None:
    monsters = table.sides[1 - link.player].monsters
    moves.to_graveyard(table, [monster for monster in monsters if not monster.defending])


@effect("Reinforcements", Timing.UNTIL_CALCULATION, targets=_ANY_FACE_UP)
def reinforcements(_: Table, link: ChainLink) -> None:
    for monster in link.targets:
        monster.flags.attack_gain += 500


@effect("Reverse Trap", Timing.FAST)
def reverse_trap(table: Table, _: ChainLink) -> None:
    table.gains_reversed = True


def _strong_summoned(table: Table, card: Card) -> list[Card]:
    new = table.summoned
    if new and new.controller != card.controller and attack_of(table, new) >= 1000:
        return [new]
    return []


@effect("Trap Hole", Timing.FAST, targets=[Targets(Kind.DESTROY, _strong_summoned)])
def trap_hole(table: Table, link: ChainLink) -> None:
    moves.to_graveyard(table, [card for card in link.targets if attack_of(table, card) >= 1000])


@effect(
    "Two-Pronged Attack",
    Timing.FAST,
    targets=[
        Targets(Kind.DESTROY, lambda table, card: groups.own_side(table, card).monsters, number=2),
        Targets(Kind.DESTROY, groups.opposing_monsters),
    ],
)
def two_pronged_attack(table: Table, link: ChainLink) -> None:
    if len(link.targets) == 3:
        moves.to_graveyard(table, link.targets)


@effect("Waboku", Timing.FAST)
def waboku(table: Table, link: ChainLink) -> None:
    table.sides[link.player].turn.shielded = True
