"""The screen on which an episode that is over can be stepped through, both ways."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from coachbox.runlog.records.play import Frame, TableFrame
from coachbox.tui.cardgame.view import TableView
from coachbox.tui.play.episode_view import EpisodeView
from coachbox.tui.play.paced_app import RESULT_COLOURS, PacedApp, badge, heading
from coachbox.tui.play.session import Playback
from coachbox.tui.widgets.key_bar import Hint, KeyBar
from coachbox.tui.widgets.lines import cycled
from coachbox.tui.widgets.words import MUTED, one_line

_REST_SECONDS = 4.0
_TITLED_WIDTH = 110


@dataclass(frozen=True)
class _Position:
    """A place in an episode, and what the viewer sees there."""

    playback: Playback
    index: int
    viewer: int | None
    frame: Frame | None = None
    table: TableFrame | None = None


class ReplayApp(PacedApp[_Position]):
    """Shows one episode, paused. Given `play_next`, it plays one after another instead."""

    def __init__(self, playback: Playback, play_next: Callable[[], Playback] | None = None) -> None:
        super().__init__()
        self._playback, self._play_next = playback, play_next
        self._view = TableView()
        self._shown: _Position | None = None
        self._index = 0
        self._viewer: int | None = None
        self._playing = play_next is not None
        self._wants_next = False
        self._read = 0

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        if self._playback.fault or not self._playback.viewers:
            yield Static(id="status")
        yield self._view if self._playback.viewers else EpisodeView()
        yield KeyBar()

    def _press(self, key: str) -> None:
        playback, index = self._playback, self._index
        earlier = max((start for start in playback.turn_starts if start < index), default=0)
        later = min(
            (start for start in playback.turn_starts if start > index), default=playback.last
        )
        places = {
            "left": max(0, index - 1),
            "right": min(playback.last, index + 1),
            "up": earlier,
            "pageup": earlier,
            "down": later,
            "pagedown": later,
            "home": 0,
            "end": playback.last,
        }
        if self._view.look(key):
            self._playing = False
        elif key in places:
            self._index, self._playing = places[key], False
        elif key in ("space", "p"):
            self._playing = not self._playing
            if self._playing and index == playback.last and not self._play_next:
                self._index = 0
        elif key == "v" and playback.viewers:
            self._viewer = cycled([None, *range(len(playback.viewers))], self._viewer)
        elif key == "n":
            self._wants_next = self._play_next is not None

    def _due(self) -> tuple[Callable[[], _Position], float] | None:
        playback, shown, viewer = self._playback, self._shown, self._viewer
        if self._wants_next:
            self._wants_next = False
            return self._first_of_next, 0
        if shown is None or (shown.index, shown.viewer) != (self._index, viewer):
            return partial(_position, playback, self._index, viewer), 0
        if not self._playing:
            return None
        if self._index < playback.last:
            steps, seconds = self._paced(playback.frames_per_second)
            index = min(playback.last, self._index + steps)
            return partial(_position, playback, index, viewer), seconds
        if self._play_next:
            return self._first_of_next, _REST_SECONDS / math.sqrt(max(1, self._speed))
        self._playing = False
        return None

    def _first_of_next(self) -> _Position:
        assert self._play_next
        return _position(self._play_next(), 0, self._viewer)

    def _take(self, outcome: _Position) -> None:
        before, self._shown = self._shown, outcome
        if outcome.playback is not self._playback:
            self._playback, self._index = outcome.playback, 0
        elif self._playing and before and before.index == self._index:
            self._index = outcome.index
        if outcome.frame:
            self.query_one(EpisodeView).show(outcome.frame, game=outcome.playback.game)
        if outcome.table:
            earlier = before and before.index < outcome.index and before.table
            self._read = len((earlier or outcome.table).table.log)

    def _show(self) -> None:
        playback, shown = self._playback, self._shown
        index = shown.index if shown else 0
        over = shown is not None and index == playback.last
        if over:
            state = badge(playback.result, RESULT_COLOURS[playback.went_well])
        else:
            state = badge("playing", "$primary") if self._playing else badge("paused", "$warning")
        place = Content(f"  {index:,}/{playback.last:,}  ")
        fault = Content.styled(one_line(playback.fault), "bold $error")
        if playback.viewers:
            viewer = shown.viewer if shown else None
            sight = "all cards" if viewer is None else f"as {one_line(playback.viewers[viewer])}"
            seating = one_line(f"seed {playback.seed}, {playback.seating}")
            roomy = self.size.width >= _TITLED_WIDTH
            about = heading(playback.env_name, seating) if roomy else Content.styled(seating, MUTED)
            self._set_line(
                "#heading", state + place + Content.styled(f"{sight}  ", "$primary") + about
            )
            if playback.fault:
                self._set_line("#status", fault)
        else:
            move = shown.frame.last_move if shown and shown.frame and playback.game else ""
            self._set_line("#heading", heading(playback.env_name, playback.seating))
            self._set_line(
                "#status", state + place + (fault or one_line(playback.remark if over else move))
            )
        if shown and (frame := shown.table):
            remark = playback.fault or playback.remark
            idle = f"{frame.table.outcome(frame.names)} {remark}" if over else ""
            self._view.show(frame, frame.made, self._read, keyed=False, idle=idle)
        self._show_keys(self._hints())

    def _hints(self) -> list[Hint]:
        playback, free = self._playback, self._view.cursor is None
        paced = self._playing or self._speed != 1
        return [
            ("n", "Next", self._play_next is not None),
            ("space", "Pause" if self._playing else "Play ", True),
            ("←→", "Step", free),
            ("↑↓", "Turn" if playback.viewers else "Jump", free),
            ("v", "View", bool(playback.viewers)),
            ("+/-", f"{self._speed:g}x", paced),
            *(self._view.hints if playback.viewers else []),
            ("+/-", f"{self._speed:g}x", not paced),
            ("home end", "Ends", True),
        ]


def _position(playback: Playback, index: int, viewer: int | None) -> _Position:
    if playback.viewers:
        return _Position(playback, index, viewer, table=playback.table(index, viewer))
    return _Position(playback, index, viewer, frame=playback.frame(index))
