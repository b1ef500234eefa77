"""A duel that goes forward one answer at a time."""

from collections.abc import Sequence
from random import Random
from typing import Any

from coachbox.envs.duel.cards.pool import BY_PASSCODE
from coachbox.envs.duel.effects import monsters, spells, traps  # noqa: F401  They fill `EFFECTS`.
from coachbox.envs.duel.rules.options import PASS, Decision, Option, label
from coachbox.envs.duel.rules.state import DuelOver, Side, Table
from coachbox.envs.duel.rules.turns import play_duel


class Engine:
    """The rules alone, with no limit on steps or on options. Player 0 has the first turn.

    The same decks, seed and answers give the same duel. A player who has only one legal answer is
    not asked.
    """

    def __init__(self, deck1: Sequence[int], deck2: Sequence[int], seed: int | None = None) -> None:
        """Start a duel from lists of passcodes. With no seed, they are drawn in order."""
        self._start = (tuple(deck1), tuple(deck2), seed)
        if unknown := sorted({*deck1, *deck2} - BY_PASSCODE.keys()):
            raise ValueError(f"these passcodes are not in the pool: {unknown}")
        first, second = (
            Side(player, [BY_PASSCODE[passcode] for passcode in deck])
            for player, deck in enumerate((deck1, deck2))
        )
        self.table = Table((first, second), None if seed is None else Random(seed))
        """The whole state, hidden cards included, so never show it to a player."""
        self.decision: Decision | None = None
        """The open question. None once the duel is over."""
        self.answers: list[int] = []
        self.winner: int | None = None
        self.ending = ""
        """`life points`, `deck-out` or `resignation`, once there is a winner."""
        self._rules = play_duel(self.table)
        self._send(None)

    @property
    def options(self) -> Sequence[Option]:
        """Every legal answer."""
        return self.decision.options if self.decision else ()

    def labels(self) -> list[str]:
        """The options in words."""
        decision = self.decision
        return [label(option, decision.player) for option in decision.options] if decision else []

    def play(self, option: int | Option) -> None:
        """Answer with an option, or with its index."""
        options, index = self.options, option
        if isinstance(index, Option):
            index = options.index(index) if index in options else -1
        if not 0 <= index < len(options):
            raise ValueError(f"{option} is not one of the {len(options)} legal options")
        self.answers.append(int(index))
        self._send(options[index])

    def is_idle(self) -> bool:
        """Whether a player is asked to respond though nothing has been summoned or is under way."""
        table, options = self.table, self.options
        busy = table.chain or table.summoned or table.attack
        return bool(options) and options[-1] is PASS and not busy

    def resign(self, player: int) -> None:
        self.decision, self.winner, self.ending = None, 1 - player, "resignation"

    def __deepcopy__(self, memo: object) -> "Engine":
        """Copy by playing the duel again, since a running generator can't be copied."""
        copy = Engine(*self._start)
        for answer in self.answers:
            copy.play(answer)
        return copy

    def _send(self, answer: Any) -> None:
        try:
            self.decision = self._rules.send(answer)
        except DuelOver as over:
            self.decision, self.winner, self.ending = None, 1 - over.loser, over.reason
