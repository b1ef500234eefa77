"""The screen of `play`, and the pace at which its episodes go."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.events import Key
from textual.timer import Timer
from textual.widgets import Static

from coachbox.runlog.narration import short_number
from coachbox.tui.app import THEME
from coachbox.tui.key_bar import Hint, KeyBar
from coachbox.tui.play_controls import controls_for
from coachbox.tui.play_session import Moment, PlaySession
from coachbox.tui.play_stage import Stage
from coachbox.tui.play_stepper import Stepped, Stepper
from coachbox.tui.words import MUTED, one_line, retitle, title

_SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
_MOST_FRAMES_PER_SECOND = 25
_REPLY_SECONDS = 0.25
"""Lets a person see their own move before the answer to it."""
_REST_SECONDS = 1.5
_KEYS_AHEAD = 16
_SIDE = 24


class PlayApp(App[Exception | None]):
    """Returns the error that ended it, if one did."""

    ENABLE_COMMAND_PALETTE = False
    TITLE = "coachbox"
    CSS = f"""
    Screen {{ overflow: hidden; }}
    Static {{ text-wrap: nowrap; text-overflow: ellipsis; }}
    #heading, #status {{ height: 1; margin: 0 1; }}
    #body {{ height: 1fr; margin: 0 1; }}
    #side {{ width: {_SIDE}; margin-left: 2; }}
    #facts {{ height: auto; max-height: 100%; margin-bottom: 1; }}
    #side.-steered #facts {{ max-height: 45%; }}
    KeyBar {{ padding: 0 1; }}
    .pane {{
        border-top: solid $border-blurred;
        border-title-color: $foreground;
        border-title-style: bold;
    }}
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,ctrl+c", "quit", priority=True),
        Binding("n", "next_episode"),
        Binding("tab", "steer(1)", priority=True),
        Binding("shift+tab", "steer(-1)", priority=True),
    ]

    def __init__(self, session: PlaySession) -> None:
        super().__init__()
        self.register_theme(THEME)
        self.theme = THEME.name
        self.stepper = Stepper(self.post_message)
        self._session = session
        self._stage = Stage([option["label"] for option in session.options if session.human])
        self._controls = controls_for(session)
        self._moment: Moment | None = None
        self._busy = False
        self._began = 0.0
        self._timer: Timer | None = None
        self._pressed: deque[str] = deque()
        """Keys that came while a step was under way."""
        self._wants_next = True
        self._steps_wanted = 0
        self._paused = False
        self._speed = _SPEEDS.index(1)
        self._member: int | None = None
        """The one of a team whom the person steers. None is all of them."""

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        yield Static(id="status")
        with Horizontal(id="body"):
            yield self._stage
            with Vertical(id="side", classes="-steered" if self._session.human else ""):
                yield Static(id="facts", classes="pane")
                if self._session.human:
                    yield self._controls
        yield KeyBar()

    def on_mount(self) -> None:
        self._go_on()

    def on_key(self, event: Key) -> None:
        key, typed = event.key, event.character
        if self._session.human:
            if len(self._pressed) < _KEYS_AHEAD and key != "n":
                self._pressed.append(key)
        elif key in ("space", "p"):
            self._paused, self._steps_wanted = not self._paused, 0
        elif key == "right" or typed == ".":
            self._paused, self._steps_wanted = True, min(_KEYS_AHEAD, self._steps_wanted + 1)
        elif typed in ("+", "=", "-"):
            self._speed = max(0, min(len(_SPEEDS) - 1, self._speed + (-1 if typed == "-" else 1)))
        self._go_on()

    def action_next_episode(self) -> None:
        self._wants_next = True
        self._pressed.clear()
        self._go_on()

    def action_steer(self, by: int) -> None:
        if self._session.human and len(self._session.team) > 1:
            members = [None, *range(len(self._session.team))]
            self._member = members[(members.index(self._member) + by) % len(members)]
            self._go_on()

    def on_stepped(self, message: Stepped) -> None:
        if isinstance(message.outcome, Exception):
            self.exit(message.outcome)
            return
        self._busy, self._moment = False, message.outcome
        if self._moment["waiting_for"] is None:
            self._pressed.clear()
        self._stage.show(self._moment)
        self._go_on()

    def _go_on(self) -> None:
        """Start or schedule whatever is due, and show how things stand."""
        if self._timer:
            self._timer.stop()
            self._timer = None
        if not self._busy and (due := self._due()):
            job, interval = due
            if (wait := self._began + interval - time.monotonic()) > 0:
                self._timer = self.set_timer(wait, partial(self.call_later, self._go_on))
            else:
                self._busy, self._began = True, time.monotonic()
                self.stepper.do(job)
        self._show()

    def _due(self) -> tuple[Callable[[], Moment], float] | None:
        """The next job, and how long after the last one it is to begin."""
        session, moment = self._session, self._moment
        if self._wants_next or moment is None:
            self._wants_next = False
            return session.start, 0
        if session.human:
            self._controls.show(self._legal(moment), due=moment["waiting_for"] == "person")
            if moment["waiting_for"] == "agent":
                return session.advance, _REPLY_SECONDS
            while self._pressed:
                action = self._controls.action_for(self._pressed.popleft())
                if action is not None and moment["waiting_for"]:
                    return partial(session.move, action, self._member), 0
            return None
        if self._steps_wanted:
            self._steps_wanted -= 1
            return session.advance if moment["waiting_for"] else session.start, 0
        if self._paused:
            return None
        if moment["waiting_for"] is None:
            return session.start, _REST_SECONDS / math.sqrt(max(1, _SPEEDS[self._speed]))
        pace = session.steps_per_second * _SPEEDS[self._speed]
        steps = math.ceil(pace / _MOST_FRAMES_PER_SECOND)
        return partial(session.advance, steps), steps / pace

    def _legal(self, moment: Moment) -> list[bool] | None:
        if (legal := moment["legal"]) is None:
            return None
        if self._member is None:
            return [any(column) for column in zip(*legal, strict=True)]
        return legal[self._member]

    def _show(self) -> None:
        session, moment = self._session, self._moment
        heading = Content.assemble(
            ("coachbox  ", "bold $accent"),
            (one_line(session.env_name), "bold"),
            (f"  {one_line(moment['seating'] if moment else '')}", MUTED),
        )
        word, colour, remark = self._state()
        badge = Content.styled(f" {word.upper()} ".center(12), f"bold $background on {colour}")
        self.query_one("#heading", Static).update(heading, layout=False)
        self.query_one("#status", Static).update(badge + f"  {one_line(remark)}", layout=False)
        self.query_one(KeyBar).show(
            self._hints(), moment["tally"] if moment else "", focused=True, colour=MUTED
        )
        retitle(self._controls, title("Actions"))
        if moment:
            facts = self.query_one("#facts", Static)
            retitle(facts, title("Game" if session.game else "Episode", f"seed {moment['seed']}"))
            facts.update(_facts(moment, with_action=not session.game))

    def _state(self) -> tuple[str, str, str]:
        """A badge's word and colour, and a remark."""
        session, moment = self._session, self._moment
        if moment is None:
            return "starting", "$secondary", ""
        if moment["waiting_for"] is None:
            colour = {True: "$success", False: "$error", None: "$warning"}[moment["went_well"]]
            again = "Press n to play again." if session.human else ""
            return one_line(moment["result"]), colour, again
        remark = moment["last_move"] if session.game else ""
        if not session.human:
            return (
                ("paused", "$warning", remark) if self._paused else ("playing", "$primary", remark)
            )
        if moment["waiting_for"] == "agent":
            return "their move", "$secondary", remark
        if self._member is not None:
            remark = f"You steer {session.team[self._member]}. {session.agent_name} plays the rest."
        elif len(session.team) > 1:
            remark = f"All {len(session.team)} agents take the action that you choose."
        return "your move", "$accent", remark

    def _hints(self) -> list[Hint]:
        session = self._session
        leave: list[Hint] = [("q", "Quit", True), ("n", "Next", True)]
        if session.human:
            return [*leave, ("tab", "Who", len(session.team) > 1), *self._controls.hints]
        return [
            *leave,
            ("space", "Play " if self._paused else "Pause", True),
            ("→", "Step", True),
            ("+/-", f"{_SPEEDS[self._speed]:g}x", True),
        ]


def _facts(moment: Moment, *, with_action: bool) -> Content:
    rows = [
        ("step", f"{moment['step']:,}"),
        *([("action", moment["last_move"])] if with_action else []),
        ("reward", short_number(moment["reward"])),
        ("return", short_number(moment["total_return"])),
        *((name.replace("_", " "), short_number(at)) for name, at in moment["overview"].items()),
    ]
    lines = []
    for name, value in rows:
        figure = Content(one_line(value)).truncate(_SIDE - 8, ellipsis=True)
        label = Content.styled(one_line(name), MUTED)
        room = _SIDE - 1 - figure.cell_length
        lines.append(label.truncate(room, ellipsis=True, pad=True) + " " + figure)
    return Content("\n").join(lines)
