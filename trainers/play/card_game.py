"""A person's duels. Nothing that is shown reveals whether the opponent could have responded."""

import numpy as np

from coachbox.runlog.records.play import DuelUpdate, TableFrame
from coachbox.runlog.records.tabletop import Choice, Tabletop
from coachbox.trainers.play.frames import result_of, table_names, table_of
from coachbox.trainers.play.match import Match

_ATTACKS = ("attack", "direct_attack")
_VISIBLE_CHOICES = (
    *_ATTACKS,
    "summon",
    "set_monster",
    "set_spell_or_trap",
    "flip_summon",
    "to_attack_position",
    "to_defence_position",
    "activate",
)
"""The kinds of choice that a player sees their opponent make.

The table is shown only before these. That the opponent had any other choice would reveal a
hidden card: a set trap, a card in the hand that could be played, or a second target in the deck.
"""


class CardGame(Match):
    """A match at a card game. It returns the table only as the person may see it."""

    def start(self) -> DuelUpdate:
        self._begin()
        return self._update(self._opponents_moves())

    def choose(self, choice: Choice, *, skipping: bool = False) -> DuelUpdate:
        chain = self._seen().chain
        self._make(choice)
        moves = self._opponents_moves()
        while skipping and not moves and (idle := _idle_pass(self._seen(), chain)):
            self._make(idle)
            moves = self._opponents_moves()
        return self._update(moves)

    def _make(self, choice: Choice) -> None:
        for action in choice.actions:
            self._take(np.array([action]))

    def _opponents_moves(self) -> list[TableFrame]:
        live, moves = self._live, []
        while not (live.over or self._person_moves()):
            before, theirs = self._seen().unasked(), table_of(live, live.seat_to_move)
            actions = self._policy_actions()
            self._take(actions)
            made = theirs.choice_begun_by([int(actions.item())])
            if made and made.kind in _VISIBLE_CHOICES:
                # Only an attack is marked. Other choices would reveal where in the hand a card lay.
                aim = Choice(
                    kind=made.kind, label="", spot=made.spot, target=made.target, actions=()
                )
                moves.append(self._frame(before, aim if made.kind in _ATTACKS else None))
        return moves

    def _seen(self) -> Tabletop:
        table = table_of(self._live, self._live.episode.seat)
        return table if self._person_moves() else table.unasked()

    def _frame(self, table: Tabletop, made: Choice | None = None) -> TableFrame:
        names = table_names(self._players())
        return TableFrame(table, names, self._live.episode.seat, made)

    def _update(self, moves: list[TableFrame]) -> DuelUpdate:
        live = self._live
        order = "second" if live.episode.seat else "first"
        update = DuelUpdate(seed=live.episode.seed, frames=[*moves, self._frame(self._seen())])
        update.seating, update.summary = f"you go {order} against {self.rival.name}", self.summary
        if live.over:
            update.result, update.went_well = result_of(live.episode, "you")
        return update


def _idle_pass(table: Tabletop, known_chain: tuple[str, ...]) -> Choice | None:
    """The choice to pass, if the only others activate set cards and the chain has not changed."""
    passes = [choice for choice in table.choices if choice.kind == "pass"]
    only_set_cards = all(
        choice.kind == "activate" and choice.spot and choice.spot.zone == "spell"
        for choice in table.choices
        if choice.kind != "pass"
    )
    return passes[0] if passes and only_set_cards and table.chain in ((), known_chain) else None
