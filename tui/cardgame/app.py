"""The screen on which a person plays a card game."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.timer import Timer
from textual.widgets import Static

from coachbox.runlog.records.play import DuelUpdate, TableFrame
from coachbox.runlog.records.tabletop import Choice
from coachbox.tui.cardgame.layout import drawn_spot
from coachbox.tui.cardgame.panes import SHORTCUTS
from coachbox.tui.cardgame.view import TableView
from coachbox.tui.play.paced_app import RESULT_COLOURS, PacedApp, badge, heading
from coachbox.tui.play.session import DuelSession
from coachbox.tui.widgets.dialogs import Confirm
from coachbox.tui.widgets.key_bar import Hint, KeyBar

_MOVE_SECONDS = 0.6
_ENTRY_SECONDS = 0.3
_MOST_ENTRIES = 5
_REPLY_SECONDS = 0.1
"""The least time for an answer, which hides whether the opponent had a choice to make."""


class DuelApp(PacedApp[DuelUpdate]):
    """A person's duel. It shows the opponent's moves one by one, and takes no choice early."""

    def __init__(self, session: DuelSession) -> None:
        super().__init__()
        self._session = session
        self._view = TableView()
        self._update: DuelUpdate | None = None
        self._frame: TableFrame | None = None
        self._coming: deque[TableFrame] = deque()
        self._pause: Timer | None = None
        self._job: Callable[[], DuelUpdate] | None = session.start
        self._at, self._typed = 0, ""
        self._read = 0
        """How long the log was at the person's last choice."""

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        yield self._view
        yield KeyBar()

    def _press(self, key: str) -> None:
        typed, self._typed = self._typed, ""
        if key == "n" and self._settled:
            if self._choices:
                detail = "This one is not over, and won't count."
                Confirm("Start the next duel?", detail).ask(self._start_next)
            else:
                self._start_next()
        elif self._view.look(key):
            pass
        elif self._choices:
            self._steer(key, typed)
        elif key == "right" and self._coming:
            self._next_frame()

    @property
    def _settled(self) -> bool:
        return not (self._busy or self._job or self._coming)

    @property
    def _choices(self) -> tuple[Choice, ...]:
        return self._frame.table.choices if self._frame and self._settled else ()

    def _start_next(self) -> None:
        self._job, self._read, self._view.cursor = self._session.start, 0, None
        self._continue()

    def _steer(self, key: str, typed: str) -> None:
        choices, view = self._choices, self._view
        keyed = {SHORTCUTS.get(choice.kind): choice for choice in choices}
        last = len(choices) - 1
        places = {
            "up": (self._at - 1) % len(choices),
            "down": (self._at + 1) % len(choices),
            "pageup": max(0, self._at - 8),
            "pagedown": min(last, self._at + 8),
            "home": 0,
            "end": last,
        }
        if key == "enter" and view.cursor:
            for index, choice in enumerate(choices):
                if view.cursor in [
                    drawn_spot(spot) for spot in (choice.spot, choice.target) if spot
                ]:
                    self._at, view.cursor = index, None
                    break
        elif key == "enter":
            self._choose(choices[self._at])
        elif key in ("space", "s") and "p" in keyed:
            self._choose(keyed["p"], skipping=key == "s")
        elif key in keyed:
            self._choose(keyed[key])
        elif key in places:
            self._at = places[key]
        elif key.isdecimal():
            for number in (typed + key, key):
                if 1 <= int(number) <= len(choices):
                    self._at, self._typed, view.cursor = int(number) - 1, number, None
                    break

    def _choose(self, choice: Choice, *, skipping: bool = False) -> None:
        assert self._frame
        self._read, self._view.cursor = len(self._frame.table.log), None
        self._job = partial(self._reply_to, choice, skipping)

    def _reply_to(self, choice: Choice, skipping: bool) -> DuelUpdate:
        due = time.monotonic() + _REPLY_SECONDS
        update = self._session.choose(choice, skipping=skipping)
        time.sleep(max(0.0, due - time.monotonic()))
        return update

    def _due(self) -> tuple[Callable[[], DuelUpdate], float] | None:
        job, self._job = self._job, None
        return (job, 0) if job else None

    def _take(self, outcome: DuelUpdate) -> None:
        self._update = outcome
        self._coming.extend(outcome.frames)
        self._next_frame()

    def _next_frame(self) -> None:
        if self._pause:
            self._pause.stop()
        if not self._coming:
            return
        if len(self.screen_stack) > 1 and self._frame:
            self._pause = self.set_timer(_MOVE_SECONDS, self._next_frame)
            return
        known = len(self._frame.table.log) if self._frame else 0
        self._frame = self._coming.popleft()
        table = self._frame.table
        kinds = [choice.kind for choice in table.choices]
        # Start on Pass, so that pressing Enter out of habit activates no card.
        self._at = kinds.index("pass") if "pass" in kinds else 0
        if self._coming:
            news = max(0, min(_MOST_ENTRIES, len(table.log) - known))
            seconds = (_MOVE_SECONDS + news * _ENTRY_SECONDS) / self._speed
            self._pause = self.set_timer(seconds, self._next_frame)
        self._show()

    def _show(self) -> None:
        update, frame, name = self._update, self._frame, self._session.env_name
        if update is None or frame is None:
            self._set_line("#heading", badge("starting", "$secondary") + "  " + heading(name, ""))
            return
        table = frame.table
        over = bool(update.result) and not self._coming
        if over:
            state = badge(update.result, RESULT_COLOURS[update.went_well])
        elif table.choices:
            state = badge("your move", "$accent")
        else:
            state = badge("their move", "$secondary")
        seating = f"seed {update.seed}, {update.seating}"
        self._set_line("#heading", state + "  " + heading(name, seating))
        choice = table.choices[self._at] if table.choices else frame.made
        idle = f"{table.outcome(frame.names)} Press n to play again." if over else ""
        self._view.show(frame, choice, self._read, keyed=True, idle=idle)
        summary = update.summary if over or (not self._coming and self.size.width >= 120) else ""
        self._show_keys(self._hints(frame, over=over), summary)

    def _hints(self, frame: TableFrame, *, over: bool) -> list[Hint]:
        choices, looking = frame.table.choices, self._view.cursor is not None
        may_pass = any(choice.kind == "pass" for choice in choices)
        return [
            ("n", "Next", over),
            ("↑↓ 1-9", "Choose", bool(choices) and not (looking or may_pass)),
            ("enter", "Its choices" if looking else "Take", bool(choices)),
            ("→", "Hurry", bool(self._coming) and not looking),
            ("p", "Pass", may_pass),
            ("s", "Skip idle", may_pass),
            *self._view.hints,
            ("+/-", f"{self._speed:g}x", True),
            ("n", "Next", not over),
        ]
