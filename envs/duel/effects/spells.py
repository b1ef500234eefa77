"""The Spell Cards."""

from coachbox.envs.duel.effects import groups
from coachbox.envs.duel.effects.base import (
    Restriction,
    Targets,
    Timing,
    attack_of,
    effect,
    equip_spell,
    field_spell,
)
from coachbox.envs.duel.effects.groups import other_side, own_side
from coachbox.envs.duel.rules import moves, summons
from coachbox.envs.duel.rules.asking import ask, pick
from coachbox.envs.duel.rules.history import Event
from coachbox.envs.duel.rules.options import PASS, Kind, Procedure, Zone
from coachbox.envs.duel.rules.state import Card, ChainLink, Table, TurnPhase

_SLOW = Timing.MAIN_PHASE

equip_spell("Book of Secret Arts", "Spellcaster", attack=300, defence=300)
equip_spell("Dark Energy", "Fiend", attack=300, defence=300)
equip_spell("Invigoration", "EARTH", attack=400, defence=-200)
equip_spell("Sword of Dark Destruction", "DARK", attack=400, defence=-200)
field_spell("Sogen", {"Warrior": 200, "Beast-Warrior": 200})
field_spell("Yami", {"Fiend": 200, "Spellcaster": 200, "Fairy": -200})


@effect("Ancient Telescope", _SLOW, needs=lambda table, card: other_side(table, card).deck)
def ancient_telescope(table: Table, link: ChainLink) -> None:
    side = table.sides[1 - link.player]
    side.peeked = min(5, len(side.deck))
    for card in side.deck[: -side.peeked - 1 : -1]:
        moves.show_to_opponent(table, card)


def _can_redraw(table: Table, card: Card) -> bool:
    own = len(own_side(table, card).hand) - (card.zone is Zone.HAND)
    return bool(own or other_side(table, card).hand) and own <= len(own_side(table, card).deck)


@effect("Card Destruction", _SLOW, needs=_can_redraw)
def card_destruction(table: Table, link: ChainLink) -> None:
    counts = {player: len(table.sides[player].hand) for player in (link.player, 1 - link.player)}
    for player in counts:
        moves.to_graveyard(table, table.sides[player].hand, Event.DISCARDED)
    for player, count in counts.items():
        moves.draw(table, player, count)


@effect(
    "Change of Heart",
    _SLOW,
    needs=groups.has_room,
    targets=[Targets(Kind.TAKE, groups.opposing_monsters)],
)
def change_of_heart(table: Table, link: ChainLink) -> None:
    for monster in list(link.targets):
        moves.switch_control(table, monster)


@effect("Dark Hole", _SLOW, needs=groups.all_monsters)
def dark_hole(table: Table, _: ChainLink) -> None:
    moves.to_graveyard(table, table.monsters)


@effect(
    "De-Spell",
    _SLOW,
    targets=[Targets(Kind.DESTROY, lambda table, _: groups.set_or_face_up(table, "spell"))],
)
def de_spell(table: Table, link: ChainLink) -> None:
    moves.destroy_if(table, link.targets, "spell")


@effect("Dian Keto the Cure Master", _SLOW)
def dian_keto_the_cure_master(table: Table, link: ChainLink) -> None:
    moves.gain_life(table, link.player, 1000)


@effect("Double Summon", _SLOW, needs=lambda t, card: own_side(t, card).turn.summon_limit < 2)
def double_summon(table: Table, link: ChainLink) -> None:
    table.sides[link.player].turn.summon_limit = 2


def weakest_opposing(table: Table, card: Card) -> list[Card]:
    """The opposing face-up monsters with the lowest ATK, for Fissure."""
    monsters = [monster for monster in other_side(table, card).monsters if monster.face_up]
    least = min((attack_of(table, monster) for monster in monsters), default=0)
    return [monster for monster in monsters if attack_of(table, monster) == least]


@effect("Fissure", _SLOW, needs=weakest_opposing)
def fissure(table: Table, link: ChainLink) -> Procedure[None]:
    yield from _destroy_one(table, link, weakest_opposing(table, link.card))


def strongest_attacking(table: Table, _: Card) -> list[Card]:
    """The Attack Position monsters with the highest ATK, for Hammer Shot."""
    monsters = [monster for monster in table.monsters if not monster.defending]
    most = max((attack_of(table, monster) for monster in monsters), default=0)
    return [monster for monster in monsters if attack_of(table, monster) == most]


@effect("Hammer Shot", _SLOW, needs=strongest_attacking)
def hammer_shot(table: Table, link: ChainLink) -> Procedure[None]:
    yield from _destroy_one(table, link, strongest_attacking(table, link.card))


def _destroy_one(table: Table, link: ChainLink, among: list[Card]) -> Procedure[None]:
    if among:
        victim = yield from pick(table, link.player, Kind.DESTROY, among, link.card.facts)
        moves.to_graveyard(table, [victim])


@effect("Last Will", _SLOW)
def last_will(table: Table, link: ChainLink) -> Procedure[None]:
    table.sides[link.player].turn.last_wills += 1
    if summons.last_will_choices(table, link.player):
        prompt = "Summon now, or pass to keep it for later this turn"
        answer = yield from ask(link.player, [summons.LAST_WILL, PASS], prompt, link.card.facts)
        if answer.kind is not Kind.PASS:
            yield from summons.summon_by_last_will(table, link.player)


def revivable(table: Table, _: Card) -> list[Card]:
    """The monsters in either Graveyard that Monster Reborn can summon."""
    cards = table.sides[0].graveyard + table.sides[1].graveyard
    return [card for card in cards if summons.can_be_special_summoned(card)]


@effect(
    "Monster Reborn",
    _SLOW,
    needs=groups.has_room,
    targets=[Targets(Kind.SPECIAL_SUMMON, revivable)],
)
def monster_reborn(table: Table, link: ChainLink) -> Procedure[None]:
    for monster in list(link.targets):
        yield from summons.special_summon(table, link.player, monster)


@effect("Ookazi", _SLOW)
def ookazi(table: Table, link: ChainLink) -> None:
    moves.lose_life(table, 1 - link.player, 800)


def _face_up_traps(table: Table, _: Card) -> list[Card]:
    return [card for card in table.back_rows if card.face_up and card.facts.category == "trap"]


@effect("Remove Trap", _SLOW, targets=[Targets(Kind.DESTROY, _face_up_traps)])
def remove_trap(table: Table, link: ChainLink) -> None:
    moves.to_graveyard(table, link.targets)


def _forgo_battle(table: Table, link: ChainLink) -> None:
    table.sides[link.player].turn.may_battle = False


@effect(
    "Soul Exchange",
    _SLOW,
    needs=lambda table, _: table.phase is TurnPhase.MAIN_1,
    on_activation=_forgo_battle,
    targets=[Targets(Kind.TAKE, groups.opposing_monsters)],
)
def soul_exchange(_: Table, link: ChainLink) -> None:
    for monster in link.targets:
        monster.flags.offered = True


@effect(
    "Swords of Revealing Light",
    _SLOW,
    lasts=3,
    rule=Restriction.NOT_ATTACKING,
    covers=lambda _, swords, monster: monster.controller != swords.controller,
)
def swords_of_revealing_light(table: Table, link: ChainLink) -> None:
    for monster in table.sides[1 - link.player].monsters:
        if not monster.face_up:
            moves.flip(table, monster)


def _callable_dragons(table: Table, card: Card) -> list[Card]:
    side = own_side(table, card)
    lord = any(one.face_up and one.facts.name == "Lord of D." for one in table.monsters)
    dragons = [
        c for c in side.hand if c.facts.race == "Dragon" and summons.can_be_special_summoned(c)
    ]
    return dragons if lord and side.has_room() else []


@effect("The Flute of Summoning Dragon", _SLOW, needs=_callable_dragons)
def the_flute_of_summoning_dragon(table: Table, link: ChainLink) -> Procedure[None]:
    player, flute = link.player, link.card.facts
    for or_pass in ([], [PASS]):  # The second Dragon is optional.
        if dragons := _callable_dragons(table, link.card):
            options = [table.option(Kind.SPECIAL_SUMMON, dragon, player) for dragon in dragons]
            answer = yield from ask(player, options + or_pass, f"Choose for {flute.name}", flute)
            if answer.kind is not Kind.PASS:
                yield from summons.special_summon(table, player, table.card_at(answer.place))


@effect("The Inexperienced Spy", _SLOW, needs=lambda table, card: other_side(table, card).hand)
def the_inexperienced_spy(table: Table, link: ChainLink) -> Procedure[None]:
    side = table.sides[1 - link.player]
    if side.hand:
        card = yield from pick(table, link.player, Kind.LOOK, side.hand, link.card.facts)
        moves.show_to_opponent(table, card)
        if card.facts not in side.shown:  # Or it may be the copy that is known already.
            side.shown.append(card.facts)
