"""Putting a question to a player."""

from collections.abc import Sequence

from coachbox.envs.duel.cards.pool import CardFacts
from coachbox.envs.duel.rules.options import Decision, Kind, Option, Procedure
from coachbox.envs.duel.rules.state import Card, Table


def ask(
    player: int, options: Sequence[Option], prompt: str, source: CardFacts | None = None
) -> Procedure[Option]:
    """Ask a player, and return the answer. If only one is legal, it is taken without asking."""
    if len(options) == 1:
        return options[0]
    return (yield Decision(player, options, prompt, source))


def pick(
    table: Table, player: int, kind: Kind, cards: Sequence[Card], source: CardFacts | None
) -> Procedure[Card]:
    """Have a player pick one of these cards."""
    options = [table.option(kind, card, player) for card in cards]
    prompt = f"Choose for {source.name}" if source else "Choose a card"
    answer = yield from ask(player, options, prompt, source)
    return cards[options.index(answer)]


def pick_several(
    table: Table,
    player: int,
    kind: Kind,
    cards: Sequence[Card],
    source: CardFacts | None,
    count: int,
) -> Procedure[list[Card]]:
    """Have a player pick `count` cards, one at a time. With no more than that, all are taken."""
    if len(cards) <= count:
        return list(cards)
    left, picked = list(cards), []
    for _ in range(count):
        picked.append((yield from pick(table, player, kind, left, source)))
        left.remove(picked[-1])
    return picked
