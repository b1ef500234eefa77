"""The items that wait for a person's rating."""

from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from coachbox.runlog.reading.follow import Follower
from coachbox.runlog.reading.formatting import plural
from coachbox.runlog.records.population import PopulationView
from coachbox.runlog.records.ratings import Item, Rating, open_items, standing_ratings
from coachbox.runlog.steering.commands import Answer, Edit
from coachbox.runlog.steering.outbox import Outbox
from coachbox.runlog.storage.ledger import read_ledger

HALTS = {
    "paused": "The run is paused.",
    "stopped": "The run is stopped.",
    "budget": "The run is out of budget.",
    "failed": "The run has failed.",
    "dead": "The run's process is gone.",
}
"""The states that a resume ends, in words."""


class Open(NamedTuple):
    ask_id: str
    item: Item


class RatingQueue:
    """The current item stays until it is answered or withdrawn, whatever else arrives."""

    def __init__(self, follower: Follower, outbox: Outbox) -> None:
        self._follower, self._outbox = follower, outbox
        self._asked: tuple[object, list[Open]] = (None, [])
        self.current: Open | None = None
        self.ready = 0
        """How many more there are."""
        self.recalled: str | None = None
        """The ask whose rating was undone. No other item is shown until it comes back."""

    def advance(self) -> None:
        """Bring `current` up to date."""
        items = self._unanswered()
        if self.recalled:
            redo = next((one for one in items if one.item.redo_of == self.recalled), None)
            if redo or not self._follower.alive or self._follower.state == "paused":
                self.current, self.recalled = redo or self.current, None
        if self.recalled:
            self.current = None
        elif self.current not in items:
            self.current = items[0] if items else None
        self.ready = len(items) - bool(self.current)

    def turn_to(self, ask_id: str) -> Open | None:
        """Make an item the current one, and return it, if it is still to be rated."""
        if found := next((one for one in self._unanswered() if one.ask_id == ask_id), None):
            self.current = found
        return found

    def why_empty(self, board: PopulationView | None) -> str:
        """What is happening while there is nothing to rate. It may quote the run."""
        state, view = self._follower.state, self._follower.view
        if state in HALTS:
            return HALTS[state]
        if self.recalled:
            return "Bringing that item back…"
        if state == "waiting" or not view.detail:
            what = "comparison" if board and board.phase == "test" else view.plan.unit
            return "Starting…" if state == "starting" else f"Preparing more {plural(what)}…"
        return f"{view.detail[:1].upper()}{view.detail[1:]}…"

    def latest_rating(self, me: str) -> tuple[str, Rating] | None:
        """This rater's latest rating that is not undone, sent or saved. Raises `RunError`."""
        entries = read_ledger(self._follower.run.ledger)
        mine = {one.ask_id: one.rating for one in standing_ratings(entries) if one.by == me}
        answered = {entry.ask_id for entry in entries if isinstance(entry, Answer)}
        for command in self._outbox.waiting.values():
            if isinstance(command, Answer):
                if command.by == me and command.ask_id not in answered:
                    with suppress(ValidationError):
                        mine[command.ask_id] = Rating.model_validate(command.value)
            elif ask_id := undone_by(command):
                mine.pop(ask_id, None)
        return mine.popitem() if mine else None

    def _unanswered(self) -> list[Open]:
        asks = self._follower.view.asks
        if asks is not self._asked[0]:
            self._asked = (asks, [Open(*pair) for pair in open_items(asks.values())])
        if self._follower.state == "finished":
            return []
        on_the_way = {c.ask_id for c in self._outbox.waiting.values() if isinstance(c, Answer)}
        return [one for one in self._asked[1] if one.ask_id not in on_the_way]


def undone_by(edit: Edit) -> str | None:
    """The ask whose rating an edit takes back, if it is an undo."""
    is_undo = edit.name == "undo"
    return str(edit.value.get("ask_id")) if is_undo and isinstance(edit.value, dict) else None
