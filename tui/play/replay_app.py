"""The screen on which an episode that is over can be stepped through, both ways."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.events import Key
from textual.widgets import Static

from coachbox.runlog.records.play import Moment, TableMoment
from coachbox.tui.cardgame.view import TableView
from coachbox.tui.play.paced_app import RESULT_COLOURS, PacedApp, badge, heading
from coachbox.tui.play.session import Reel
from coachbox.tui.play.stage import EpisodeView
from coachbox.tui.widgets.key_bar import Hint, KeyBar
from coachbox.tui.widgets.words import MUTED, one_line

_REST_SECONDS = 4.0
_TITLED_WIDTH = 110


@dataclass(frozen=True)
class _Frame:
    reel: Reel
    index: int
    viewer: int | None
    moment: Moment | None = None
    table: TableMoment | None = None


class ReplayApp(PacedApp[_Frame]):
    """Shows one episode, paused. Given `next_reel`, it plays one after another instead."""

    BINDINGS = [Binding("tab", "press('tab')", priority=True)]

    def __init__(self, reel: Reel, next_reel: Callable[[], Reel] | None = None) -> None:
        super().__init__()
        self._reel, self._next_reel = reel, next_reel
        self._view = TableView()
        self._frame: _Frame | None = None
        self._index = 0
        self._viewer: int | None = None
        self._playing = next_reel is not None
        self._wants_next = False
        self._read = 0

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        if self._reel.fault or not self._reel.viewers:
            yield Static(id="status")
        yield self._view if self._reel.viewers else EpisodeView()
        yield KeyBar()

    def on_key(self, event: Key) -> None:
        self._change_speed(event.character)
        self.action_press(event.key)

    def action_press(self, key: str) -> None:
        if len(self.screen_stack) > 1:
            return
        reel, index = self._reel, self._index
        earlier = max((start for start in reel.turn_starts if start < index), default=0)
        later = min((start for start in reel.turn_starts if start > index), default=reel.last)
        places = {
            "left": max(0, index - 1),
            "right": min(reel.last, index + 1),
            "up": earlier,
            "pageup": earlier,
            "down": later,
            "pagedown": later,
            "home": 0,
            "end": reel.last,
        }
        if self._view.look(key):
            self._playing = False
        elif key in places:
            self._index, self._playing = places[key], False
        elif key in ("space", "p"):
            self._playing = not self._playing
            if self._playing and index == reel.last and not self._next_reel:
                self._index = 0
        elif key == "v" and reel.viewers:
            viewers = [None, *range(len(reel.viewers))]
            self._viewer = viewers[(viewers.index(self._viewer) + 1) % len(viewers)]
        elif key == "n":
            self._wants_next = self._next_reel is not None
        self._continue()

    def _due(self) -> tuple[Callable[[], _Frame], float] | None:
        reel, frame, viewer = self._reel, self._frame, self._viewer
        if self._wants_next:
            self._wants_next = False
            return self._first_of_next, 0
        if frame is None or (frame.index, frame.viewer) != (self._index, viewer):
            return partial(_frame_of, reel, self._index, viewer), 0
        if not self._playing:
            return None
        if self._index < reel.last:
            steps, seconds = self._paced(reel.frames_per_second)
            index = min(reel.last, self._index + steps)
            return partial(_frame_of, reel, index, viewer), seconds
        if self._next_reel:
            return self._first_of_next, _REST_SECONDS / math.sqrt(max(1, self._speed))
        self._playing = False
        return None

    def _first_of_next(self) -> _Frame:
        assert self._next_reel
        return _frame_of(self._next_reel(), 0, self._viewer)

    def _take(self, outcome: _Frame) -> None:
        before, self._frame = self._frame, outcome
        if outcome.reel is not self._reel:
            self._reel, self._index = outcome.reel, 0
        elif self._playing and before and before.index == self._index:
            self._index = outcome.index
        if outcome.moment:
            self.query_one(EpisodeView).show(outcome.moment, game=outcome.reel.game)
        if outcome.table:
            earlier = before and before.index < outcome.index and before.table
            self._read = len((earlier or outcome.table)["table"].log)

    def _show(self) -> None:
        reel, frame = self._reel, self._frame
        index = frame.index if frame else 0
        over = frame is not None and index == reel.last
        if over:
            state = badge(reel.result, RESULT_COLOURS[reel.went_well])
        else:
            state = badge("playing", "$primary") if self._playing else badge("paused", "$warning")
        place = Content(f"  {index:,}/{reel.last:,}  ")
        fault = Content.styled(one_line(reel.fault), "bold $error")
        if reel.viewers:
            viewer = frame.viewer if frame else None
            sight = "all cards" if viewer is None else f"as {one_line(reel.viewers[viewer])}"
            seating = one_line(f"seed {reel.seed}, {reel.seating}")
            roomy = self.size.width >= _TITLED_WIDTH
            about = heading(reel.env_name, seating) if roomy else Content.styled(seating, MUTED)
            self._set_line(
                "#heading", state + place + Content.styled(f"{sight}  ", "$primary") + about
            )
            if reel.fault:
                self._set_line("#status", fault)
        else:
            move = frame.moment["last_move"] if frame and frame.moment and reel.game else ""
            self._set_line("#heading", heading(reel.env_name, reel.seating))
            self._set_line(
                "#status", state + place + (fault or one_line(reel.remark if over else move))
            )
        if frame and (moment := frame.table):
            remark = reel.fault or reel.remark
            idle = f"{moment['table'].outcome(moment['names'])} {remark}" if over else ""
            self._view.show(moment, moment["made"], self._read, keyed=False, idle=idle)
        self._show_keys(self._hints())

    def _hints(self) -> list[Hint]:
        reel, free = self._reel, self._view.cursor is None
        paced = self._playing or self._speed != 1
        return [
            ("q", "Quit", True),
            ("n", "Next", self._next_reel is not None),
            ("space", "Pause" if self._playing else "Play ", True),
            ("←→", "Step", free),
            ("↑↓", "Turn" if reel.viewers else "Jump", free),
            ("v", "View", bool(reel.viewers)),
            ("+/-", f"{self._speed:g}x", paced),
            *(self._view.hints if reel.viewers else []),
            ("+/-", f"{self._speed:g}x", not paced),
            ("home end", "Ends", True),
        ]


def _frame_of(reel: Reel, index: int, viewer: int | None) -> _Frame:
    if reel.viewers:
        return _Frame(reel, index, viewer, table=reel.table(index, viewer))
    return _Frame(reel, index, viewer, moment=reel.moment(index))
