"""The `greedy` player: each option is scored by what it gains at once, from what is in sight.

A score is roughly in points of ATK. Moving on scores 0, so only what scores more is done.
"""

from collections.abc import Callable

from coachbox.envs.duel.cards.pool import CardFacts
from coachbox.envs.duel.effects.base import EFFECTS, Timing
from coachbox.envs.duel.greedy.cards import activation_gain, boost_gain
from coachbox.envs.duel.greedy.estimates import UNSEEN_DEFENCE, Estimates
from coachbox.envs.duel.rules.battle import battle_result
from coachbox.envs.duel.rules.options import Decision, Kind, Option, Zone
from coachbox.envs.duel.rules.state import Table

_SPELLS_FIRST = 10_000
"""The bonus that puts activations before summons, so that removal can't hit a new monster."""
_NEVER = -10_000


def greedy_scores(table: Table, decision: Decision) -> list[float]:
    """Score each option of a decision."""
    view = Estimates(table, decision.player, decision.source)
    return [
        _SCORERS[one.kind](view, one) if one.kind in _SCORERS else 0 for one in decision.options
    ]


def _removes_when_flipped(facts: CardFacts) -> bool:
    effect = EFFECTS.get(facts)
    return bool(effect and effect.timing is Timing.FLIPPED and facts.attack < 1000)


def _summon(view: Estimates, option: Option) -> float:
    card = view.card(option)
    attack = view.attack_on_arrival(card)
    gain = attack - view.tribute_cost(card)
    if gain <= 0 or _removes_when_flipped(card.facts):
        return _NEVER
    return 2000 + gain if view.is_worth_standing(attack) else gain / 10


def _set_monster(view: Estimates, option: Option) -> float:
    card = view.card(option)
    if _removes_when_flipped(card.facts):
        return 3200 if view.theirs else 500
    gain = card.facts.defence - view.tribute_cost(card)
    if card.facts.tributes and gain <= 0:
        return _NEVER
    return 500 + gain / 2 + 1000 * (card.facts.defence >= view.threat > 0)


def _set_spell_or_trap(view: Estimates, option: Option) -> float:
    free = view.side.rows[Zone.SPELL].count(None)
    is_trap = view.card(option).facts.category == "trap"
    return 100 if is_trap and free > 1 else _NEVER


def _flip_summon(view: Estimates, option: Option) -> float:
    card = view.card(option)
    if not _removes_when_flipped(card.facts):
        return _to_attack_position(view, option)
    if card.facts.name == "Trap Master":
        return _SPELLS_FIRST if view.other.back_row else _NEVER
    return _SPELLS_FIRST if view.theirs else _NEVER


def _to_attack_position(view: Estimates, option: Option) -> float:
    facts = option.card
    if view.source and facts:  # It is being Special Summoned.
        return 1 if view.is_worth_standing(facts.attack) or facts.defence < 1000 else -1
    attack = view.attack_on_arrival(view.card(option))
    return 300 if view.may_attack and attack >= 1000 and view.is_worth_standing(attack) else _NEVER


def _to_defence_position(view: Estimates, option: Option) -> float:
    if view.source:
        return 0
    attack = view.strength(view.card(option))[0]
    return 50 if attack < view.threat and not view.is_worth_standing(attack) else _NEVER


def _activate(view: Estimates, option: Option) -> float:
    if option.place is None:  # The summon of Last Will.
        return _SPELLS_FIRST
    gain = activation_gain(view, view.card(option))
    return _SPELLS_FIRST + gain if gain > 0 else _NEVER


def _attack(view: Estimates, option: Option) -> float:
    """Score an attack, preferring the best target and the weakest monster that beats it."""
    attacker = view.card(option)
    attack = view.strength(attacker)[0]
    target = view.table.card_at(option.target) if option.target else None
    if target and not target.seen_by(view.player):
        return 500 + attack / 10 if attack > UNSEEN_DEFENCE else _NEVER
    _, (taken, dealt), (dies, destroys) = battle_result(view.table, attacker, target)
    if dealt >= view.other.life:
        return 100_000
    if target is None:
        return dealt / 10 + 2
    gain = view.worth(target) * destroys - view.worth(attacker) * dies - taken
    if destroys and dies:  # An even trade pays the player with more monsters.
        gain += len(view.ours) - len(view.theirs)
    return 1000 + gain + dealt / 20 - attack / 10 if gain > 0 or dealt > 0 else _NEVER


def _remove(view: Estimates, option: Option) -> float:
    return view.removal_gain(view.card(option))


def _give_up(view: Estimates, option: Option) -> float:
    return -view.worth(view.card(option))


def _strengthen(view: Estimates, option: Option) -> float:
    card = view.card(option)
    if card.controller != view.player:
        return _NEVER
    return 10 * boost_gain(view, view.source, card) + view.strength(card)[0] / 10


def _special_summon(_: Estimates, option: Option) -> float:
    return option.card.attack + option.card.defence / 10 if option.card else 0


_SCORERS: dict[Kind, Callable[[Estimates, Option], float]] = {
    Kind.SUMMON: _summon,
    Kind.SET_MONSTER: _set_monster,
    Kind.SET_SPELL_OR_TRAP: _set_spell_or_trap,
    Kind.FLIP_SUMMON: _flip_summon,
    Kind.TO_ATTACK_POSITION: _to_attack_position,
    Kind.TO_DEFENCE_POSITION: _to_defence_position,
    Kind.ACTIVATE: _activate,
    Kind.ATTACK: _attack,
    Kind.DIRECT_ATTACK: _attack,
    Kind.BATTLE_PHASE: lambda view, _: 1 if view.attackers else -1,
    Kind.MAIN_PHASE_2: lambda _view, _option: 1,
    Kind.TRIBUTE: _give_up,
    Kind.DISCARD: _give_up,
    Kind.DESTROY: _remove,
    Kind.RETURN_TO_HAND: _remove,
    Kind.BANISH: _remove,
    Kind.TAKE: _remove,
    Kind.STRENGTHEN: _strengthen,
    Kind.SPECIAL_SUMMON: _special_summon,
}
