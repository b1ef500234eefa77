"""Converting the engine's state to the `Tabletop` records that screens show."""

import re
from collections.abc import Sequence
from typing import Any

from coachbox.envs.duel.cards.pool import CardFacts
from coachbox.envs.duel.effects.base import strength
from coachbox.envs.duel.rules.options import Option, Place, Zone, label
from coachbox.envs.duel.rules.state import Card, Table
from coachbox.runlog.records.tabletop import Choice, Face, Half, Spot


def half_of(table: Table, player: int, viewer: int | None, deck_name: str) -> Half:
    """A player's side, as the viewer may see it. With no viewer, nothing is hidden."""
    side, own = table.sides[player], viewer in (None, player)

    def faces(cards: Sequence[Card | None]) -> tuple[Any, ...]:
        return tuple(card and _face(table, card, viewer) for card in cards)

    notes = {
        "safe from battle this turn": side.turn.shielded,
        "Last Will holds this turn": side.turn.last_wills,
        "two summons this turn": side.turn.summon_limit > 1,
        "gains and losses are reversed": table.gains_reversed,
    }
    if side.peeked and viewer != player:
        names = (card.facts.name for card in side.deck[: -side.peeked - 1 : -1])
        notes[f"will draw {', '.join(names)}"] = True
    if side.shown and not own:
        notes[f"holds {', '.join(facts.name for facts in side.shown)}"] = True
    return Half(
        deck_name=deck_name if own else "",
        life=side.life,
        deck=len(side.deck),
        hand=faces(side.hand) if own else (Face(face_down=True),) * len(side.hand),
        monsters=faces(side.rows[Zone.MONSTER]),
        spells=faces(side.rows[Zone.SPELL]),
        field=faces(side.rows[Zone.FIELD])[0],
        graveyard=faces(side.graveyard),
        banished=faces(side.banished),
        notes=tuple(note for note, holds in notes.items() if holds),
    )


def choice_of(option: Option, player: int, actions: Sequence[int]) -> Choice:
    unseen = option.place is None or option.place.zone is Zone.DECK
    return Choice(
        kind=option.kind,
        # The place in the hand is dropped: copies are alike, and it would make most labels wrap.
        label=re.sub(r" \(hand \d+\)", "", label(option, player)),
        spot=_spot(option.place),
        target=_spot(option.target),
        card=Face(**_printed(option.card)) if option.card and unseen else None,
        actions=tuple(actions),
    )


def _spot(place: Place | None) -> Spot | None:
    return Spot(seat=place.player, zone=place.zone.value, index=place.index) if place else None


def _printed(facts: CardFacts) -> dict[str, Any]:
    line = facts.kind
    if facts.category == "monster":
        line = f"Level {facts.level} {facts.attribute} {facts.race}, {line}"
    return {"name": facts.name, "category": facts.category, "line": line, "text": facts.text}


def _face(table: Table, card: Card, viewer: int | None) -> Face:
    seen = _printed(card.facts) if card.seen_by(viewer) else {}
    if seen and card.facts.category == "monster":
        seen["attack"], seen["defence"] = strength(table, card)
    attack, flags = table.attack, card.flags
    roles = {
        "targeted": any(card in link.targets for link in table.chain),
        "chained": any(card is link.card for link in table.chain),
        "attacker": attack and attack.attacker is card and card.zone is Zone.MONSTER,
        "attacked": attack and attack.target is card and card.zone is Zone.MONSTER,
    }
    notes = {
        f"equipped to {card.equipped_to and card.equipped_to.facts.name}": card.equipped_to,
        f"opposing turns left: {card.turns_left}": card.turns_left,
        "has attacked": flags.attacked and not roles["attacker"],
        "may attack directly": flags.attacks_directly,
        "borrowed until the End Phase": flags.borrowed,
        "the opponent may Tribute it": flags.offered,
        "destroyed by battle": flags.doomed,
        "known to both players": card.revealed and not card.face_up,
    }
    seen["role"] = next((role for role, holds in roles.items() if holds), "")
    return Face(
        **seen,
        face_down=not card.face_up and card.zone is not Zone.HAND,
        sideways=card.defending,
        notes=tuple(note for note, holds in notes.items() if holds),
    )
