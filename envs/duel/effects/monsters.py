"""The monsters that have effects."""

from coachbox.envs.duel.effects.base import Restriction, Targets, Timing, effect, rule
from coachbox.envs.duel.effects.groups import all_monsters, is_dragon_in_play, set_or_face_up
from coachbox.envs.duel.rules import moves
from coachbox.envs.duel.rules.options import Kind, Zone
from coachbox.envs.duel.rules.state import Card, ChainLink, Table, TurnPhase


@rule("Ancient Gear Golem", Restriction.NOT_ACTIVATED, pierces=True, special_summon=False)
def ancient_gear_golem(table: Table, golem: Card, card: Card) -> bool:
    attacks = table.attack is not None and table.attack.attacker is golem
    return attacks and card.controller != golem.controller


@effect(
    "Gear Golem the Moving Fortress",
    Timing.MAIN_PHASE,
    life_cost=800,
    needs=lambda table, card: table.phase is TurnPhase.MAIN_1 and not card.flags.attacks_directly,
)
def gear_golem_the_moving_fortress(_: Table, link: ChainLink) -> None:
    link.card.flags.attacks_directly = link.card.zone is Zone.MONSTER


@rule("Lord of D.", Restriction.NOT_TARGETED)
def lord_of_d(_table: Table, _lord: Card, card: Card) -> bool:
    return is_dragon_in_play(card)


@effect(
    "Mysterious Puppeteer",
    Timing.MONSTER_SUMMONED,
    needs=lambda table, card: table.summoned is not card,
)
def mysterious_puppeteer(table: Table, link: ChainLink) -> None:
    moves.gain_life(table, link.player, 500)


@effect("The Wicked Worm Beast", Timing.END_PHASE)
def the_wicked_worm_beast(table: Table, link: ChainLink) -> None:
    if link.card.zone is Zone.MONSTER:
        moves.return_to_hand(table, link.card)


@effect(
    "Trap Master",
    Timing.FLIPPED,
    targets=[Targets(Kind.DESTROY, lambda table, _: set_or_face_up(table, "trap"))],
)
def trap_master(table: Table, link: ChainLink) -> None:
    moves.destroy_if(table, link.targets, "trap")


@effect(
    "Wall of Illusion",
    Timing.AFTER_CALCULATION,
    needs=lambda table, card: (
        table.attack.target is card and not table.attack.attacker.flags.doomed
    ),
)
def wall_of_illusion(table: Table, _: ChainLink) -> None:
    if table.attack and table.attack.attacker.zone is Zone.MONSTER:
        moves.return_to_hand(table, table.attack.attacker)


@effect("Hane-Hane", Timing.FLIPPED, targets=[Targets(Kind.RETURN_TO_HAND, all_monsters)])
def hane_hane(table: Table, link: ChainLink) -> None:
    for monster in list(link.targets):
        moves.return_to_hand(table, monster)


@effect("Man-Eater Bug", Timing.FLIPPED, targets=[Targets(Kind.DESTROY, all_monsters)])
def man_eater_bug(table: Table, link: ChainLink) -> None:
    moves.to_graveyard(table, link.targets)


@effect("The Stern Mystic", Timing.FLIPPED)
def the_stern_mystic(table: Table, _: ChainLink) -> None:
    for card in table.monsters + table.back_rows:
        moves.reveal(table, card)
