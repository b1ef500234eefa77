"""The changes that rules and effects are made of. None of them asks a player anything."""

from collections.abc import Iterable

from coachbox.envs.duel.effects.base import EFFECTS, Restriction, Timing, is_ruled, trigger
from coachbox.envs.duel.rules.history import Deed, HistoryEntry
from coachbox.envs.duel.rules.options import Zone
from coachbox.envs.duel.rules.state import Card, DuelOver, Marks, Table


def draw(table: Table, player: int, count: int = 1) -> None:
    """A player who must draw and can't loses."""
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
        table.note(player, Deed.DREW, card)


def shuffle_deck(table: Table, player: int) -> None:
    side = table.sides[player]
    side.peeked = 0
    if table.shuffler:
        table.shuffler.shuffle(side.deck)


def lose_life(table: Table, player: int, amount: int, deed: Deed = Deed.DAMAGED) -> None:
    if amount:
        side = table.sides[player]
        side.life = max(0, side.life - amount)
        table.note(player, deed, amount=amount)
        if not side.life:
            raise DuelOver(player, "life points")


def gain_life(table: Table, player: int, amount: int) -> None:
    table.sides[player].life += amount
    table.note(player, Deed.HEALED, amount=amount)


def put_on_field(
    table: Table, card: Card, player: int, *, face_up: bool, defending: bool = False
) -> None:
    """Into the first free zone of its kind. A Field Spell replaces its player's last."""
    side, zone = table.sides[player], zone_for(card)
    if zone is Zone.FIELD:
        to_graveyard(table, filter(None, side.rows[zone]))
    _lift(table, card, openly=face_up)
    side.add(card, zone)
    card.controller, card.face_up, card.defending = player, face_up, defending
    card.marks.arrived = True
    if face_up and zone is Zone.MONSTER:
        bring_into_force(table, card)


def zone_for(card: Card) -> Zone:
    """Where on the field a card belongs."""
    if card.facts.category == "monster":
        return Zone.MONSTER
    return Zone.FIELD if card.facts.subtype == "field" else Zone.SPELL


def flip(table: Table, monster: Card) -> None:
    """Turn a monster face-up, which sets off a flip effect."""
    monster.face_up = True
    bring_into_force(table, monster)
    trigger(table, Timing.FLIPPED, monster)


def bring_into_force(table: Table, card: Card) -> None:
    if card.facts in EFFECTS:
        table.standing.append(card)


def enforce_positions(table: Table) -> None:
    """Turn to Defence Position whatever is held there."""
    for monster in table.monsters if table.standing else ():
        if not monster.defending and is_ruled(table, Restriction.HELD_IN_DEFENCE, monster):
            monster.defending = True
            table.note(monster.controller, Deed.TO_DEFENCE_POSITION, monster)


def reveal(table: Table, card: Card) -> None:
    """Show both players a face-down card on the field."""
    if not card.face_up:
        card.revealed = True
        table.note(1 - card.controller, Deed.SAW, card)


def show_to_opponent(table: Table, card: Card) -> None:
    """Let the opponent look at a card in a hand or a deck, where its owner does not see it."""
    hidden_from = card.owner if card.zone is Zone.DECK else None
    seen = HistoryEntry(table.turn, 1 - card.owner, Deed.SAW, card.facts, hidden_from, None, 0)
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
    monster.marks.borrowed = not monster.marks.borrowed
    table.note(monster.controller, Deed.TOOK_CONTROL, monster)


def to_graveyard(
    table: Table, cards: Iterable[Card], deed: Deed | None = Deed.LOST, by: int | None = None
) -> None:
    """Destroy, tribute or discard cards. The history names `by`, or else their controller."""
    for card in list(cards):
        if card.zone is Zone.MONSTER and card.controller == card.owner:
            table.sides[card.owner].turn.lost_a_monster = True
        card.face_up = True
        if deed:
            table.note(card.controller if by is None else by, deed, card)
        _to_pile(table, card, Zone.GRAVEYARD)


def banish(table: Table, monster: Card) -> None:
    table.note(monster.controller, Deed.BANISHED, monster)
    _to_pile(table, monster, Zone.BANISHED)


def return_to_hand(table: Table, monster: Card) -> None:
    if monster.seen_by(1 - monster.owner):
        table.sides[monster.owner].shown.append(monster.facts)
    table.note(monster.owner, Deed.RETURNED, monster)
    _to_pile(table, monster, Zone.HAND)


def _to_pile(table: Table, card: Card, zone: Zone) -> None:
    _lift(table, card, openly=True)
    card.controller, card.face_up = card.owner, zone is not Zone.HAND
    table.sides[card.owner].add(card, zone)
    to_graveyard(table, [spell for spell in table.standing if spell.equipped_to is card])


def _lift(table: Table, card: Card, *, openly: bool) -> None:
    """Take a card from its place. It forgets all that happened to it there."""
    side = table.sides[card.controller]
    side.remove(card)
    if side.shown and card.zone is Zone.HAND:
        if not openly:  # It could be any of those that are set in such a zone.
            is_monster = card.facts.category == "monster"
            side.shown = [f for f in side.shown if (f.category == "monster") != is_monster]
        elif card.facts in side.shown:
            side.shown.remove(card.facts)
    for cards in (table.standing, table.triggered, *(link.targets for link in table.chain)):
        while card in cards:
            cards.remove(card)
    if table.summoned is card:
        table.summoned = None
    card.defending = card.revealed = False
    card.equipped_to, card.turns_left, card.marks = None, 0, Marks()
