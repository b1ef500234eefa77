"""What `greedy` expects to gain by activating each card now. It activates what gains anything."""

from collections.abc import Callable
from dataclasses import replace

from coachbox.envs.duel.cards.pool import CardFacts
from coachbox.envs.duel.effects.base import effect_of
from coachbox.envs.duel.effects.groups import is_dragon_in_play
from coachbox.envs.duel.effects.spells import revivable, strongest_attacking, weakest_opposing
from coachbox.envs.duel.greedy.estimates import Estimates
from coachbox.envs.duel.rules.battle import battle_result
from coachbox.envs.duel.rules.chains import targetable
from coachbox.envs.duel.rules.options import Kind
from coachbox.envs.duel.rules.state import MAIN_PHASES, Card, Table, TurnPhase
from coachbox.envs.duel.rules.summons import summon_options

_BOOSTS = {"Reinforcements": "attack_gain", "Castle Walls": "defence_gain"}


def activation_gain(view: Estimates, card: Card) -> float:
    """The expected gain of activating a card. One with no estimate is activated whenever legal."""
    if card.facts.category == "trap" and any(one.player == view.player for one in view.table.chain):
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
    return any(monster in view.ours and not monster.flags.borrowed for monster in equippable)


def _field(view: Estimates, card: Card) -> float:
    gains = effect_of(card).gains
    if gains is None or any(one.facts is card.facts for one in view.table.in_force):
        return 0
    ours = sum(gains(card, monster)[0] for monster in view.ours)
    return ours - sum(gains(card, monster)[0] for monster in view.theirs if monster.face_up)


def _best_removal(view: Estimates, victims: list[Card]) -> float:
    return max(map(view.removal_gain, victims))


def _best_target(view: Estimates, card: Card) -> float:
    return _best_removal(view, targetable(view.table, card, effect_of(card).targets[-1]))


def _would_summon(view: Estimates) -> bool:
    options = summon_options(view.table, view.player)
    cards = [view.card(option) for option in options if option.kind is Kind.SUMMON]
    return any(card.facts.attack - view.tribute_cost(card) >= 1000 for card in cards)


def _change_of_heart(view: Estimates, card: Card) -> float:
    tribute = view.side.turn.may_summon and any(c.facts.tributes == 1 for c in view.side.hand)
    return _best_target(view, card) - (0 if tribute else 1500 if view.may_attack else 10_000)


def _soul_exchange(view: Estimates, card: Card) -> float:
    usable = any(0 < c.facts.tributes <= 1 + len(view.ours) for c in view.side.hand)
    pending = any(monster.flags.offered for monster in view.theirs)
    ready = usable and view.side.turn.may_summon and view.side.has_room() and not pending
    return _best_target(view, card) - 1000 if ready else 0


def _swords(view: Estimates, card: Card) -> float:
    if any(one.facts is card.facts and one.face_up for one in view.side.back_row):
        return 0
    best = max((view.strength(monster)[0] for monster in view.ours), default=0)
    return view.threat - best if not view.side.turn.may_summon or not _would_summon(view) else 0


def _card_destruction(view: Estimates, _: Card) -> float:
    decks_them_out = len(view.other.hand) > len(view.other.deck)
    stuck = view.side.turn.may_summon and not summon_options(view.table, view.player)
    return decks_them_out or (stuck and len(view.side.hand) > 2)


def _gear_golem(view: Estimates, card: Card) -> float:
    finishes = view.strength(card)[0] >= view.other.life and view.side.life > 800
    return bool(finishes and view.may_attack and view.theirs and card in view.attackers)


def _jar(view: Estimates, _: Card) -> float:
    dragons = [m for m in view.table.monsters if is_dragon_in_play(m) and not m.defending]
    return sum(map(view.removal_gain, dragons))


def _ultimate_offering(view: Estimates, card: Card) -> float:
    moment = view.own_turn and view.table.phase in MAIN_PHASES and not view.table.chain
    affordable = view.side.life > 2000
    return moment and affordable and not view.side.turn.may_summon and _would_summon(view)


def _just_desserts(view: Estimates, _: Card) -> float:
    return len(view.theirs) >= 3 or 500 * len(view.theirs) >= view.other.life


def _reverse_trap(view: Estimates, _: Card) -> float:
    reversed_table = replace(view.table, gains_reversed=True)
    return _battle_balance(view, reversed_table) - _battle_balance(view, view.table) - 600


def _two_pronged_attack(view: Estimates, card: Card) -> float:
    own = targetable(view.table, card, effect_of(card).targets[0])
    return _best_target(view, card) - sum(sorted(map(view.worth, own))[:2])


_Estimate = Callable[[Estimates, Card], float]
_BY_SUBTYPE: dict[str, _Estimate] = {"equip": _equip, "field": _field}
_BY_NAME: dict[str, _Estimate] = {
    "Card Destruction": _card_destruction,
    "Castle Walls": _boost,
    "Change of Heart": _change_of_heart,
    "Dark Hole": lambda v, _: sum(map(v.removal_gain, v.table.monsters)) - 1500,
    "De-Spell": _best_target,
    "Dimensional Prison": lambda v, card: _best_target(v, card) - 1200,
    "Double Summon": lambda v, _: not v.side.turn.may_summon and _would_summon(v),
    "Dragon Capture Jar": _jar,
    "Fissure": lambda v, card: _best_removal(v, weakest_opposing(v.table, card)) - 1000,
    "Gear Golem the Moving Fortress": _gear_golem,
    "Hammer Shot": lambda v, card: _best_removal(v, strongest_attacking(v.table, card)) - 1000,
    "Just Desserts": _just_desserts,
    "Last Will": lambda v, _: v.side.turn.lost_a_monster and v.side.has_room(),
    "Monster Reborn": lambda v, card: max(map(v.worth, revivable(v.table, card))) - 1500,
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
