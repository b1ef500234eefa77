"""How a card's text is declared. The cards are in `monsters`, `spells` and `traps`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from coachbox.envs.duel.cards.pool import BY_NAME, CardFacts
from coachbox.envs.duel.rules.options import Kind, Procedure, Zone
from coachbox.envs.duel.rules.state import Card, ChainLink, Table


class Timing(Enum):
    """When an effect may be activated. The last four trigger a monster's mandatory effect."""

    MAIN_PHASE = auto()
    """Spell Speed 1: in its player's Main Phase, and never in response."""
    FAST = auto()
    """Spell Speed 2: in any response window outside the Damage Step."""
    UNTIL_CALCULATION = auto()
    """Likewise, and also in the Damage Step before damage is calculated."""
    FLIPPED = auto()
    MONSTER_SUMMONED = auto()
    AFTER_CALCULATION = auto()
    END_PHASE = auto()


class Restriction(Enum):
    """What a card in force can impose on other cards."""

    NOT_TARGETED = auto()
    NOT_ATTACKING = auto()
    NOT_ACTIVATED = auto()
    HELD_IN_DEFENCE = auto()


Needs = Callable[[Table, Card], object]
"""Whether this card's effect can be activated now, as a truth value."""
Resolve = Callable[[Table, ChainLink], Procedure[None] | None]
Covers = Callable[[Table, Card, Card], bool]
"""Whether the rule of the first card holds for the second."""
Gains = Callable[[Card, Card], tuple[int, int]]
"""The ATK and DEF that the first card gives the second."""


class Targets(NamedTuple):
    """Cards that are picked when an effect is activated."""

    kind: Kind
    among: Callable[[Table, Card], list[Card]]
    number: int = 1


@dataclass(frozen=True, slots=True)
class Effect:
    """All that a card does."""

    timing: Timing | None = None
    resolve: Resolve | None = None
    """What it does when activated. For a monster or a continuous card, its effect while face-up."""
    needs: Needs | None = None
    targets: Sequence[Targets] = ()
    life_cost: int = 0
    on_activation: Callable[[Table, ChainLink], None] | None = None
    rule: Restriction | None = None
    covers: Covers | None = None
    gains: Gains | None = None
    lasts: int = 0
    """For how many of the opponent's turns a Normal Spell stays on the field."""
    pierces: bool = False
    special_summon: bool = True


EFFECTS: dict[CardFacts, Effect] = {}
_NO_EFFECT = Effect()


def effect_of(card: Card) -> Effect:
    return EFFECTS.get(card.facts, _NO_EFFECT)


def effect(name: str, timing: Timing, **fields: Any) -> Callable[[Resolve], Resolve]:
    """Declare that a function is what a card does when it resolves. `fields` are `Effect`'s."""

    def register(resolve: Resolve) -> Resolve:
        EFFECTS[BY_NAME[name]] = Effect(timing, resolve, **fields)
        return resolve

    return register


def rule(name: str, imposed: Restriction, **fields: Any) -> Callable[[Covers], Covers]:
    """Declare that a function tells which cards a face-up card imposes a rule on."""

    def register(covers: Covers) -> Covers:
        EFFECTS[BY_NAME[name]] = Effect(rule=imposed, covers=covers, **fields)
        return covers

    return register


def field_spell(name: str, by_race: dict[str, int]) -> None:
    """Declare a Field Spell by the ATK and DEF that it gives the monsters of each race."""
    EFFECTS[BY_NAME[name]] = Effect(
        Timing.MAIN_PHASE, gains=lambda _, monster: (by_race.get(monster.facts.race, 0),) * 2
    )


def equip_spell(name: str, fits: str, attack: int, defence: int) -> None:
    """Declare an Equip Spell for the monsters whose race or attribute is `fits`."""

    def equippable(table: Table, _: Card) -> list[Card]:
        face_up = [card for card in table.monsters if card.face_up]
        return [card for card in face_up if fits in (card.facts.race, card.facts.attribute)]

    EFFECTS[BY_NAME[name]] = Effect(
        Timing.MAIN_PHASE,
        targets=[Targets(Kind.STRENGTHEN, equippable)],
        gains=lambda spell, monster: (attack, defence) if spell.equipped_to is monster else (0, 0),
    )


def is_ruled(table: Table, imposed: Restriction, card: Card) -> bool:
    """Whether some card in force imposes this rule on this card."""
    for source in table.in_force:
        own = EFFECTS[source.facts]
        if own.rule is imposed and own.covers and own.covers(table, source, card):
            return True
    return False


def strength(table: Table, monster: Card) -> tuple[int, int]:
    """A monster's ATK and DEF as they stand. Only a face-up one on the field can gain or lose."""
    attack, defence = monster.flags.attack_gain, monster.flags.defence_gain
    if table.in_force and monster.face_up and monster.zone is Zone.MONSTER:
        for source in table.in_force:
            if gains := EFFECTS[source.facts].gains:
                more_attack, more_defence = gains(source, monster)
                attack, defence = attack + more_attack, defence + more_defence
    if not (attack or defence):
        return monster.facts.attack, monster.facts.defence
    sign = -1 if table.gains_reversed else 1
    attack, defence = monster.facts.attack + sign * attack, monster.facts.defence + sign * defence
    return max(0, attack), max(0, defence)


def attack_of(table: Table, monster: Card) -> int:
    return strength(table, monster)[0]


def trigger(table: Table, timing: Timing, card: Card) -> None:
    """Queue a monster's effect for the next chain, if this timing triggers it."""
    own = effect_of(card)
    if own.timing is timing and card.face_up and (not own.needs or own.needs(table, card)):
        table.triggered.append(card)
