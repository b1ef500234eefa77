"""What `greedy` expects to gain by activating each card now. It activates what gains anything."""

from collections.abc import Callable
from dataclasses import replace

from coachbox.envs.duel.cards.pool import CardFacts
from coachbox.envs.duel.effects import spells
from coachbox.envs.duel.effects.base import effect_of
from coachbox.envs.duel.effects.groups import is_dragon_in_play
from coachbox.envs.duel.greedy.estimates import Estimates
from coachbox.envs.duel.rules.battle import battle_result
from coachbox.envs.duel.rules.chains import targetable
from coachbox.envs.duel.rules.options import Kind
from coachbox.envs.duel.rules.state import MAIN_PHASES, Card, Table, TurnPhase
from coachbox.envs.duel.rules.summons import summon_options

_BOOSTS = {"Reinforcements": "attack_gain", "Castle Walls": "defence_gain"}


def activation_gain(view: Estimates, card: Card) -> float:
    """The expected gain of activating a card. One with no estimate is activated whenever legal."""
    if (
        any(link.player == view.player for link in view.table.chain)
        and card.facts.category == "trap"
    ):
        return 0  # It adds no trap to its own chain, as it can't judge the two together.
    estimate = _BY_NAME.get(card.facts.name) or _BY_SUBTYPE.get(card.facts.subtype)
    return estimate(view, card) if estimate else 1


def boost_gain(view: Estimates, boost: CardFacts | None, monster: Card) -> float:
    """How much better the battle under way would go, were the monster given this boost."""
    if boost is None or boost.name not in _BOOSTS:
        return 0
    before, flags = _battle_balance(view, view.table), monster.flags
    field = _BOOSTS[boost.name]
    monster.flags = replace(flags, **{field: getattr(flags, field) + 500})
    try:
        return _battle_balance(view, view.table) - before
    finally:
        monster.flags = flags


def _battle_balance(view: Estimates, table: Table) -> float:
    """What this player would gain or lose by the battle under way, as far as they can see."""
    attack = table.attack
    if attack is None or (attack.target and not attack.target.seen_by(view.player)):
        return 0
    _, damage, destroyed = battle_result(table, attack.attacker, attack.target)
    losses = [
        damage[side] / 2
        + (view.worth(monster) if monster and destroyed[side] else 0)
        + 100_000 * (damage[side] >= table.sides[(table.turn_player + side) % 2].life)
        for side, monster in enumerate((attack.attacker, attack.target))
    ]
    return losses[1] - losses[0] if view.own_turn else losses[0] - losses[1]


def _boost(view: Estimates, card: Card) -> float:
    if view.table.phase is not TurnPhase.BEFORE_CALCULATION:
        return 0
    fighters = targetable(view.table, card, effect_of(card).targets[0])
    own = [monster for monster in fighters if monster.controller == view.player]
    return max((boost_gain(view, card.facts, monster) for monster in own), default=0) - 600


def _equip(view: Estimates, card: Card) -> float:
    equippable = targetable(view.table, card, effect_of(card).targets[0])
    return any(
        monster.controller == view.player and not monster.flags.borrowed for monster in equippable
    )


def _field(view: Estimates, card: Card) -> float:
    gains = effect_of(card).gains
    if gains is None or any(one.facts is card.facts for one in view.table.in_force):
        return 0
    ours = sum(gains(card, monster)[0] for monster in view.ours)
    return ours - sum(gains(card, monster)[0] for monster in view.theirs if monster.face_up)


def _signed_best(view: Estimates, victims: list[Card]) -> float:
    return max(view.worth(m) * (-1 if m.controller == view.player else 1) for m in victims)


def _best_target(view: Estimates, card: Card) -> float:
    return _signed_best(view, targetable(view.table, card, effect_of(card).targets[-1]))


def _has_summon_left(view: Estimates) -> bool:
    return view.side.turn.summons_made < view.side.turn.summon_limit


def _would_summon(view: Estimates) -> bool:
    options = summon_options(view.table, view.player)
    cards = [view.card(option) for option in options if option.kind is Kind.SUMMON]
    return any(card.facts.attack - view.tribute_cost(card) >= 1000 for card in cards)


def _change_of_heart(view: Estimates, card: Card) -> float:
    tribute = _has_summon_left(view) and any(c.facts.tributes == 1 for c in view.side.hand)
    return _best_target(view, card) - (0 if tribute else 1500 if view.may_attack else 10_000)


def _soul_exchange(view: Estimates, card: Card) -> float:
    usable = any(0 < c.facts.tributes <= 1 + len(view.ours) for c in view.side.hand)
    pending = any(monster.flags.offered for monster in view.theirs)
    ready = usable and _has_summon_left(view) and view.side.has_room() and not pending
    return _best_target(view, card) - 1000 if ready else 0


def _swords(view: Estimates, card: Card) -> float:
    if any(one.facts is card.facts and one.face_up for one in view.side.back_row):
        return 0
    best = max((view.strength(monster)[0] for monster in view.ours), default=0)
    return view.threat - best if not _has_summon_left(view) or not _would_summon(view) else 0


def _card_destruction(view: Estimates, _: Card) -> float:
    decks_them_out = len(view.other.hand) > len(view.other.deck)
    stuck = _has_summon_left(view) and not summon_options(view.table, view.player)
    return decks_them_out or (stuck and len(view.side.hand) > 2)


def _gear_golem(view: Estimates, card: Card) -> float:
    finishes = view.strength(card)[0] >= view.other.life and view.side.life > 800
    return bool(finishes and view.may_attack and view.theirs and card in view.attackers)


def _jar(view: Estimates, _: Card) -> float:
    dragons = [m for m in view.table.monsters if is_dragon_in_play(m) and not m.defending]
    return sum(view.worth(m) * (-1 if m.controller == view.player else 1) for m in dragons)


def _ultimate_offering(view: Estimates, card: Card) -> float:
    moment = view.own_turn and view.table.phase in MAIN_PHASES and not view.table.chain
    return bool(
        moment and not _has_summon_left(view) and view.side.life > 2000 and _would_summon(view)
    )


def _just_desserts(view: Estimates, _: Card) -> float:
    return len(view.theirs) >= 3 or 500 * len(view.theirs) >= view.other.life


def _reverse_trap(view: Estimates, _: Card) -> float:
    table = view.table
    return (
        _battle_balance(view, replace(table, gains_reversed=True))
        - _battle_balance(view, table)
        - 600
    )


def _two_pronged_attack(view: Estimates, card: Card) -> float:
    own = targetable(view.table, card, effect_of(card).targets[0])
    return _best_target(view, card) - sum(sorted(map(view.worth, own))[:2])


_Estimate = Callable[[Estimates, Card], float]
_BY_SUBTYPE: dict[str, _Estimate] = {"equip": _equip, "field": _field}
_BY_NAME: dict[str, _Estimate] = {
    "Card Destruction": _card_destruction,
    "Castle Walls": _boost,
    "Change of Heart": _change_of_heart,
    "Dark Hole": lambda v, _: v.total_worth(v.theirs) - v.total_worth(v.ours) - 1500,
    "De-Spell": _best_target,
    "Dimensional Prison": lambda v, card: _best_target(v, card) - 1200,
    "Double Summon": lambda v, _: not _has_summon_left(v) and _would_summon(v),
    "Dragon Capture Jar": _jar,
    "Fissure": lambda v, card: _signed_best(v, spells.weakest_opposing(v.table, card)) - 1000,
    "Gear Golem the Moving Fortress": _gear_golem,
    "Hammer Shot": lambda v, card: (
        _signed_best(v, spells.strongest_attacking(v.table, card)) - 1000
    ),
    "Just Desserts": _just_desserts,
    "Last Will": lambda v, _: v.side.turn.lost_a_monster and v.side.has_room(),
    "Monster Reborn": lambda v, card: max(map(v.worth, spells.revivable(v.table, card))) - 1500,
    "Reinforcements": _boost,
    "Remove Trap": _best_target,
    "Reverse Trap": _reverse_trap,
    "Soul Exchange": _soul_exchange,
    "Swords of Revealing Light": _swords,
    "Trap Hole": lambda v, card: _best_target(v, card) - 1200,
    "Two-Pronged Attack": _two_pronged_attack,
    "Ultimate Offering": _ultimate_offering,
    "Waboku": lambda v, _: -_battle_balance(v, v.table) - 800,
}
