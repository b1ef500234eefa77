"""Activating effects, responding to them, and resolving the chain backward."""

from coachbox.envs.duel.effects.base import EFFECTS, Effect, Restriction, Targets, Timing, is_ruled
from coachbox.envs.duel.rules import moves
from coachbox.envs.duel.rules.asking import pick, pick_several
from coachbox.envs.duel.rules.history import Event
from coachbox.envs.duel.rules.options import PASS, Decision, Kind, Option, Procedure, Zone
from coachbox.envs.duel.rules.state import DAMAGE_STEP, Card, ChainLink, Table, TurnPhase
from coachbox.envs.duel.rules.summons import LAST_WILL, last_will_choices, summon_by_last_will

_SLOW_TIMINGS = (Timing.MAIN_PHASE, Timing.FAST, Timing.UNTIL_CALCULATION)
_FAST_TIMINGS = dict.fromkeys(TurnPhase, _SLOW_TIMINGS[1:]) | {
    TurnPhase.DAMAGE_STEP: (Timing.UNTIL_CALCULATION,),
    TurnPhase.BEFORE_CALCULATION: (Timing.UNTIL_CALCULATION,),
    TurnPhase.AFTER_CALCULATION: (),
}


def activation_options(table: Table, player: int, *, slow: bool = False) -> list[Option]:
    """What a player may activate now: fast effects, and with `slow` those of Spell Speed 1 too."""
    side = table.sides[player]
    timings, options = _SLOW_TIMINGS if slow else _FAST_TIMINGS[table.phase], []
    for card in side.back_row + side.monsters + side.hand if slow else side.back_row:
        effect = EFFECTS.get(card.facts)
        if effect and effect.timing in timings and _is_ready(table, card, effect):
            options.append(table.option(Kind.ACTIVATE, card, player))
    if side.turn.last_wills and _nothing_pending(table) and last_will_choices(table, player):
        options.append(LAST_WILL)
    return options


def activate(table: Table, player: int, option: Option) -> Procedure[None]:
    """Carry out one of `activation_options`."""
    if option == LAST_WILL:
        yield from summon_by_last_will(table, player)
    else:
        yield from add_link(table, table.card_at(option.place))


def add_link(table: Table, card: Card) -> Procedure[None]:
    """Put a card's effect on the chain: turn it up, pay its cost and pick its targets."""
    player, effect = card.controller, EFFECTS[card.facts]
    link = ChainLink(card, player, of_card=not card.face_up)
    if card.zone is Zone.HAND:
        moves.put_on_field(table, card, player, face_up=True)
    card.face_up = True
    table.chain.append(link)
    table.record(player, Event.ACTIVATED, card)
    if _only_turns_up(card, link.of_card):
        return
    moves.lose_life(table, player, effect.life_cost, Event.PAID)
    if effect.on_activation:
        effect.on_activation(table, link)
    for targets in effect.targets:
        among = targetable(table, card, targets)
        picked = yield from pick_several(
            table, player, targets.kind, among, card.facts, targets.number
        )
        link.targets += picked
        for target in picked:
            table.record(player, Event.TARGETED, target)


def targetable(table: Table, card: Card, targets: Targets) -> list[Card]:
    """The cards that this card may target."""
    return [
        target
        for target in targets.among(table, card)
        if not (target is card and card.zone is not Zone.MONSTER)
        and not target.flags.doomed
        and not is_ruled(table, Restriction.NOT_TARGETED, target)
    ]


def offer_response(table: Table, player: int) -> Procedure[bool]:
    """Let a player activate one fast effect, and tell whether they did."""
    if not (options := activation_options(table, player)):
        return False
    answer = yield Decision(player, [*options, PASS], _response_prompt(table))
    if answer.kind is Kind.PASS:
        return False
    yield from activate(table, player, answer)
    return True


def respond(table: Table) -> Procedure[None]:
    """A response window: chains are built and resolved until both players pass on an empty one.

    The turn player is asked first, and after each link the other player than its own.
    """
    while True:
        if table.triggered:
            yield from _add_triggered(table)
        player, passes = 1 - table.chain[-1].player if table.chain else table.turn_player, 0
        while passes < 2:
            passes = 0 if (yield from offer_response(table, player)) else passes + 1
            player = 1 - player
        table.summoned = None
        if table.attack:
            table.attack.just_declared = False
        if not table.chain:
            return
        yield from _resolve_chain(table)


def _is_ready(table: Table, card: Card, effect: Effect) -> bool:
    if card.face_up:
        usable = card.facts.category == "monster" or card.facts.subtype == "continuous"
        if not (usable and effect.resolve and card in table.in_force):
            return False
    elif not _can_turn_up(table, card):
        return False
    if _only_turns_up(card, not card.face_up):
        return True
    for targets in effect.targets:
        if len(targetable(table, card, targets)) < targets.number:
            return False
    affordable = effect.life_cost <= table.sides[card.controller].life
    return affordable and bool(not effect.needs or effect.needs(table, card))


def _can_turn_up(table: Table, card: Card) -> bool:
    """Whether a card in the hand, or a set one, is in a place from which it can be activated."""
    category = card.facts.category
    if category == "monster" or (
        table.in_force and is_ruled(table, Restriction.NOT_ACTIVATED, card)
    ):
        return False
    if category == "trap":
        return card.zone is not Zone.HAND and not card.flags.arrived
    has_room = table.sides[card.controller].has_room(Zone.SPELL)
    return card.zone is not Zone.HAND or has_room or moves.zone_for(card) is Zone.FIELD


def _only_turns_up(card: Card, of_card: bool) -> bool:
    """Whether an activation just turns a continuous card face-up, using no effect."""
    return of_card and card.facts.subtype == "continuous"


def _nothing_pending(table: Table) -> bool:
    """Whether nothing awaits a response."""
    declared = table.attack and table.attack.just_declared
    return not (table.chain or table.summoned or declared or table.phase in DAMAGE_STEP)


def _add_triggered(table: Table) -> Procedure[None]:
    """Chain the triggered effects, the turn player's first. Each player orders their own."""
    for player in (table.turn_player, 1 - table.turn_player):
        while own := [*dict.fromkeys(c for c in table.triggered if c.controller == player)]:
            card = yield from pick(table, player, Kind.ACTIVATE, own, None)
            table.triggered.remove(card)
            yield from add_link(table, card)


def _resolve_chain(table: Table) -> Procedure[None]:
    """Resolve the chain backward. Spent spells and traps leave the field only at the end."""
    spent = []
    while table.chain:
        link, table.summoned = table.chain[-1], None
        card, effect = link.card, EFFECTS[link.card.facts]
        if effect.resolve and not _only_turns_up(card, link.of_card):
            yield from effect.resolve(table, link) or ()  # Only one that asks is a generator.
        table.chain.pop()
        if link.of_card and card.zone in (Zone.SPELL, Zone.FIELD) and not _stays(table, link):
            spent.append(card)
        moves.enforce_positions(table)
    moves.to_graveyard(table, [card for card in spent if card.zone is Zone.SPELL], event=None)


def _stays(table: Table, link: ChainLink) -> bool:
    """Bring a card that has just resolved into force, if it is one that remains on the field."""
    card, lasts = link.card, EFFECTS[link.card.facts].lasts
    if card.facts.subtype == "equip":
        if not link.targets:
            return False
        card.equipped_to = link.targets[0]
    elif card.facts.subtype == "normal" and not lasts:
        return False
    card.turns_left = lasts
    moves.bring_into_force(table, card)
    return True


def _response_prompt(table: Table) -> str:
    if table.chain:
        return f"Respond to {table.chain[-1].card.facts.name}?"
    if table.summoned:
        return f"Respond to the summon of {table.summoned.facts.name}?"
    if table.attack and table.attack.just_declared:
        return f"Respond to the attack of {table.attack.attacker.facts.name}?"
    return f"{table.phase}: activate a card?"
