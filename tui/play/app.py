"""The screen of `play`, and the pace at which its episodes go."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.widgets import Static

from coachbox.runlog.records.play import Frame
from coachbox.tui.play.controls import controls_for
from coachbox.tui.play.episode_view import EpisodeView
from coachbox.tui.play.paced_app import RESULT_COLOURS, PacedApp, badge, heading
from coachbox.tui.play.session import PlaySession
from coachbox.tui.widgets.key_bar import Hint, KeyBar
from coachbox.tui.widgets.lines import cycled
from coachbox.tui.widgets.words import one_line

_REPLY_SECONDS = 0.25
"""The pause that lets a person see their own move before the answer to it."""
_REST_SECONDS = 1.5
_KEYS_AHEAD = 16


class PlayApp(PacedApp[Frame]):
    """Steers or watches any environment."""

    def __init__(self, session: PlaySession) -> None:
        super().__init__()
        self._session = session
        self._controls = controls_for(session)
        self._frame: Frame | None = None
        self._pressed: deque[str] = deque()
        """Keys that came while a step was under way."""
        self._wants_next = True
        self._steps_wanted = 0
        self._paused = False
        self._member: int | None = None
        """The member of a team whom the person steers, or None for all of them."""

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        yield Static(id="status")
        labels = [option["label"] for option in self._session.options]
        yield EpisodeView(labels, self._controls) if self._session.human else EpisodeView()
        yield KeyBar()

    def _press(self, key: str) -> None:
        session = self._session
        if key == "n":
            self._wants_next = True
            self._pressed.clear()
        elif key in ("tab", "shift+tab"):
            if session.human and len(session.team) > 1:
                members = [None, *range(len(session.team))]
                self._member = cycled(members, self._member, 1 if key == "tab" else -1)
        elif session.human:
            if len(self._pressed) < _KEYS_AHEAD:
                self._pressed.append(key)
        elif key in ("space", "p"):
            self._paused, self._steps_wanted = not self._paused, 0
        elif key in ("right", "full_stop", "decimal"):
            self._paused, self._steps_wanted = True, min(_KEYS_AHEAD, self._steps_wanted + 1)

    def _take(self, outcome: Frame) -> None:
        self._frame = outcome
        if outcome.waiting_for is None:
            self._pressed.clear()
        self.query_one(EpisodeView).show(outcome, game=self._session.game)

    def _due(self) -> tuple[Callable[[], Frame], float] | None:
        session, frame = self._session, self._frame
        if self._wants_next or frame is None:
            self._wants_next = False
            return session.start, 0
        if session.human:
            self._controls.legal = frame.legal_options(len(session.options), self._member)
            if frame.waiting_for == "agent":
                return session.advance, _REPLY_SECONDS
            while self._pressed:
                action = self._controls.action_for(self._pressed.popleft())
                if action is not None and frame.waiting_for:
                    return partial(session.move, action, self._member), 0
            return None
        if self._steps_wanted:
            self._steps_wanted -= 1
            return session.advance if frame.waiting_for else session.start, 0
        if self._paused:
            return None
        if frame.waiting_for is None:
            return session.start, _REST_SECONDS / math.sqrt(max(1, self._speed))
        steps, seconds = self._paced(session.steps_per_second)
        return partial(session.advance, steps), seconds

    def _show(self) -> None:
        session, frame = self._session, self._frame
        word, colour, remark = self._state()
        self._set_line("#heading", heading(session.env_name, frame.seating if frame else ""))
        self._set_line("#status", badge(word, colour) + f"  {one_line(remark)}")
        self._show_keys(self._hints(), frame.summary if frame else "")

    def _state(self) -> tuple[str, str, str]:
        """A badge's word and colour, and a remark."""
        session, frame = self._session, self._frame
        if frame is None:
            return "starting", "$secondary", ""
        if frame.waiting_for is None:
            colour = RESULT_COLOURS[frame.went_well]
            again = "Press n to play again." if session.human else ""
            return frame.result, colour, again
        remark = frame.last_move if session.game else ""
        if self._paused:
            return "paused", "$warning", remark
        if not session.human:
            return "playing", "$primary", remark
        if frame.waiting_for == "agent":
            return "their move", "$secondary", remark
        if self._member is not None:
            remark = f"You steer {session.team[self._member]}. {session.agent_name} plays the rest."
        elif len(session.team) > 1:
            remark = f"All {len(session.team)} agents take the action that you choose."
        return "your move", "$accent", remark

    def _hints(self) -> list[Hint]:
        session = self._session
        if session.human:
            return [
                ("n", "Next", True),
                ("tab", "Who", len(session.team) > 1),
                *self._controls.hints,
            ]
        return [
            ("n", "Next", True),
            ("space", "Play " if self._paused else "Pause", True),
            ("→", "Step", True),
            ("+/-", f"{self._speed:g}x", True),
        ]
