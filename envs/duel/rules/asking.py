"""Putting a question to a player."""

from collections.abc import Sequence

from coachbox.envs.duel.cards.pool import CardFacts
from coachbox.envs.duel.rules.options import PASS, Decision, Kind, Option, Procedure
from coachbox.envs.duel.rules.state import Card, Table


def ask(
    player: int, options: Sequence[Option], prompt: str, source: CardFacts | None = None
) -> Procedure[Option]:
    """The player's answer. Where only one is legal, nobody is asked."""
    if len(options) == 1:
        return options[0]
    return (yield Decision(player, options, prompt, source))


def pick(
    table: Table, player: int, kind: Kind, cards: Sequence[Card], source: CardFacts | None
) -> Procedure[Card]:
    """One of these cards."""
    options = [table.option(kind, card, player) for card in cards]
    answer = yield from ask(player, options, _prompt(source), source)
    return cards[options.index(answer)]


def pick_or_pass(
    table: Table, player: int, kind: Kind, cards: Sequence[Card], source: CardFacts
) -> Procedure[Card | None]:
    """One of these cards, or none."""
    options = [table.option(kind, card, player) for card in cards]
    answer = yield from ask(player, [*options, PASS], _prompt(source), source)
    return None if answer.kind is Kind.PASS else cards[options.index(answer)]


def pick_several(
    table: Table,
    player: int,
    kind: Kind,
    cards: Sequence[Card],
    source: CardFacts | None,
    count: int,
) -> Procedure[list[Card]]:
    """This many of the cards, one at a time, or all if there are no more."""
    if len(cards) <= count:
        return list(cards)
    left, picked = list(cards), []
    for _ in range(count):
        picked.append((yield from pick(table, player, kind, left, source)))
        left.remove(picked[-1])
    return picked


def _prompt(source: CardFacts | None) -> str:
    return f"Choose for {source.name}" if source else "Choose a card"
