"""The changes that rules and effects are made of. None of them asks a player anything."""

from collections.abc import Iterable

from coachbox.envs.duel.effects.base import EFFECTS, Restriction, Timing, is_ruled, trigger
from coachbox.envs.duel.rules.history import Event, HistoryEntry
from coachbox.envs.duel.rules.options import Zone
from coachbox.envs.duel.rules.state import Card, DuelOver, Table, TurnFlags


def draw(table: Table, player: int, count: int = 1) -> None:
    """Draw cards. A player whose deck is empty loses."""
    side = table.sides[player]
    for _ in range(count):
        if not side.deck:
            raise DuelOver(player, "deck-out")
        card = side.deck[-1]
        side.remove(card)
        side.add(card, Zone.HAND)
        if side.peeked:
            side.peeked -= 1
            side.shown.append(card.facts)
        table.record(player, Event.DREW, card)


def shuffle_deck(table: Table, player: int) -> None:
    side = table.sides[player]
    side.peeked = 0
    if table.shuffler:
        table.shuffler.shuffle(side.deck)


def lose_life(table: Table, player: int, amount: int, event: Event = Event.DAMAGED) -> None:
    if amount:
        side = table.sides[player]
        side.life = max(0, side.life - amount)
        table.record(player, event, amount=amount)
        if not side.life:
            raise DuelOver(player, "life points")


def gain_life(table: Table, player: int, amount: int) -> None:
    table.sides[player].life += amount
    table.record(player, Event.HEALED, amount=amount)


def put_on_field(
    table: Table, card: Card, player: int, *, face_up: bool, defending: bool = False
) -> None:
    """Put a card in the first free zone of its kind. A Field Spell replaces its player's last."""
    side, zone = table.sides[player], zone_for(card)
    if zone is Zone.FIELD:
        to_graveyard(table, filter(None, side.rows[zone]))
    _remove(table, card, openly=face_up)
    side.add(card, zone)
    card.controller, card.face_up, card.defending = player, face_up, defending
    card.flags.arrived = True
    if face_up and zone is Zone.MONSTER:
        bring_into_force(table, card)


def zone_for(card: Card) -> Zone:
    """Where on the field a card belongs."""
    if card.facts.category == "monster":
        return Zone.MONSTER
    return Zone.FIELD if card.facts.subtype == "field" else Zone.SPELL


def flip(table: Table, monster: Card, event: Event = Event.FLIPPED) -> None:
    """Turn a monster face-up, which sets off a flip effect."""
    monster.face_up = True
    table.record(monster.controller, event, monster)
    bring_into_force(table, monster)
    trigger(table, Timing.FLIPPED, monster)


def bring_into_force(table: Table, card: Card) -> None:
    if card.facts in EFFECTS:
        table.in_force.append(card)


def enforce_positions(table: Table) -> None:
    """Turn to Defence Position every monster that a card in force holds there."""
    if not table.in_force:
        return
    for monster in table.monsters:
        if not monster.defending and is_ruled(table, Restriction.HELD_IN_DEFENCE, monster):
            monster.defending = True
            table.record(monster.controller, Event.TO_DEFENCE_POSITION, monster)


def reveal(table: Table, card: Card) -> None:
    """Show both players a face-down card on the field."""
    if not card.face_up:
        card.revealed = True
        table.record(1 - card.controller, Event.SAW, card)


def show_to_opponent(table: Table, card: Card) -> None:
    """Let the opponent look at a card in a hand or a deck, where its owner does not see it."""
    hidden_from = card.owner if card.zone is Zone.DECK else None
    seen = HistoryEntry(table.turn, 1 - card.owner, Event.SAW, card.facts, hidden_from, None, 0)
    table.history.append(seen)


def destroy_if(table: Table, cards: Iterable[Card], category: str) -> None:
    """Reveal cards on the field, and destroy those that prove to be of this category."""
    for card in list(cards):
        reveal(table, card)
        if card.facts.category == category:
            to_graveyard(table, [card])


def switch_control(table: Table, monster: Card) -> None:
    """Give a monster to the other player. With no room there, it goes to the Graveyard."""
    old, new = table.sides[monster.controller], table.sides[1 - monster.controller]
    if not new.has_room():
        to_graveyard(table, [monster])
        return
    old.remove(monster)
    new.add(monster, Zone.MONSTER)
    monster.controller, monster.revealed = 1 - monster.controller, True
    monster.flags.borrowed = not monster.flags.borrowed
    table.record(monster.controller, Event.TOOK_CONTROL, monster)


def to_graveyard(
    table: Table, cards: Iterable[Card], event: Event | None = Event.LOST, by: int | None = None
) -> None:
    """Destroy, tribute or discard cards. The history names `by`, or else their controller."""
    for card in list(cards):
        if card.zone is Zone.MONSTER and card.controller == card.owner:
            table.sides[card.owner].turn.lost_a_monster = True
        card.face_up = True
        if event:
            table.record(card.controller if by is None else by, event, card)
        _to_pile(table, card, Zone.GRAVEYARD)


def banish(table: Table, monster: Card) -> None:
    table.record(monster.controller, Event.BANISHED, monster)
    _to_pile(table, monster, Zone.BANISHED)


def return_to_hand(table: Table, monster: Card) -> None:
    if monster.seen_by(1 - monster.owner):
        table.sides[monster.owner].shown.append(monster.facts)
    table.record(monster.owner, Event.RETURNED, monster)
    _to_pile(table, monster, Zone.HAND)


def _to_pile(table: Table, card: Card, zone: Zone) -> None:
    _remove(table, card, openly=True)
    card.controller, card.face_up = card.owner, zone is not Zone.HAND
    table.sides[card.owner].add(card, zone)
    to_graveyard(table, [spell for spell in table.in_force if spell.equipped_to is card])


def _remove(table: Table, card: Card, *, openly: bool) -> None:
    """Take a card from its place, and clear all the state that it had there."""
    side = table.sides[card.controller]
    side.remove(card)
    if side.shown and card.zone is Zone.HAND:
        if not openly:  # The set card could be any known card of its category.
            is_monster = card.facts.category == "monster"
            side.shown = [f for f in side.shown if (f.category == "monster") != is_monster]
        elif card.facts in side.shown:
            side.shown.remove(card.facts)
    for cards in (table.in_force, table.triggered, *(link.targets for link in table.chain)):
        while card in cards:
            cards.remove(card)
    if table.summoned is card:
        table.summoned = None
    card.defending = card.revealed = False
    card.equipped_to, card.turns_left, card.flags = None, 0, TurnFlags()
