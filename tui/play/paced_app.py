"""What the screens of `play` and `replay` share: their look, and jobs done at a pace."""

import time
from collections.abc import Callable
from functools import partial
from typing import ClassVar, Generic

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from coachbox.tui.play.facts import SIDE
from coachbox.tui.play.stepper import Outcome, Stepped, Stepper
from coachbox.tui.shell.app import Shell
from coachbox.tui.widgets.words import MUTED, one_line

MOST_FRAMES_PER_SECOND = 25
RESULT_COLOURS = {True: "$success", False: "$error", None: "$warning"}
_SLOWEST, _FASTEST = 0.125, 16.0


class PacedApp(Shell[Exception | None], Generic[Outcome]):
    """Runs one job at a time off the screen's thread. Returns the error that ended it, if any."""

    ENABLE_COMMAND_PALETTE = False
    CSS = f"""{Shell.CSS}
    Screen {{ overflow: hidden; }}
    Static {{ text-wrap: nowrap; text-overflow: ellipsis; }}
    #heading, #status {{ height: 1; padding: 0 1; }}
    #body {{ height: 1fr; margin: 0 1; }}
    #side {{ width: {SIDE}; margin-left: 2; }}
    #facts {{ height: auto; max-height: 100%; margin-bottom: 1; }}
    #side.-steered #facts {{ max-height: 45%; }}
    KeyBar {{ padding: 0 1; }}
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,ctrl+c", "quit", "Quit", priority=True)]

    def __init__(self) -> None:
        super().__init__()
        self.stepper: Stepper[Outcome] = Stepper(self.post_message)
        self._busy = False
        self._began = 0.0
        self._timer: Timer | None = None
        self._speed = 1.0

    def on_mount(self) -> None:
        self._go_on()

    def on_stepped(self, message: Stepped[Outcome]) -> None:
        if isinstance(message.outcome, Exception):
            self.exit(message.outcome)
            return
        self._busy = False
        self._take(message.outcome)
        self._go_on()

    def _due(self) -> tuple[Callable[[], Outcome], float] | None:
        """The next job, and how long after the last one it is to begin."""
        raise NotImplementedError

    def _take(self, outcome: Outcome) -> None:
        """Receive what came of a job."""
        raise NotImplementedError

    def _show(self) -> None:
        """Show how things stand."""
        raise NotImplementedError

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

    def _change_speed(self, typed: str | None) -> None:
        if typed in ("+", "=", "-"):
            self._speed = max(_SLOWEST, min(_FASTEST, self._speed * (0.5 if typed == "-" else 2)))

    def _say(self, selector: str, text: Content) -> None:
        self.query_one(selector, Static).update(text, layout=False)


def heading(env_name: str, seating: str) -> Content:
    return Content.assemble(
        ("coachbox  ", "bold $accent"),
        (one_line(env_name), "bold"),
        (f"  {one_line(seating)}", MUTED),
    )


def badge(word: str, colour: str) -> Content:
    return Content.styled(f" {one_line(word).upper()} ".center(12), f"bold $background on {colour}")
