"""What the screens of `play` and `replay` share: their look, and jobs done at a pace."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Generic, TypeVar

from textual.binding import Binding
from textual.content import Content
from textual.events import Key
from textual.timer import Timer
from textual.widgets import Static

from coachbox.tui.shell.app import Shell
from coachbox.tui.widgets.key_bar import Hint, KeyBar
from coachbox.tui.widgets.words import MUTED, one_line

RESULT_COLOURS = {True: "$success", False: "$error", None: "$warning"}
_MOST_FRAMES_PER_SECOND = 25
_SLOWEST, _FASTEST = 0.125, 16.0
_PARTING_SECONDS = 2.0

Outcome = TypeVar("Outcome")


class Stepper(threading.Thread):
    """Runs jobs on one thread, as some renderers need. An executor's would delay exit."""

    def __init__(self) -> None:
        super().__init__(name="play", daemon=True)
        self.jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while job := self.jobs.get():
            job()

    def finish(self) -> bool:
        """End the thread, and say whether it has ended."""
        self.jobs.put(None)
        self.join(_PARTING_SECONDS)
        return not self.is_alive()


class PacedApp(Shell[Exception | None], Generic[Outcome]):
    """Runs one job at a time off the screen's thread. Returns the error that ended it, if any."""

    ENABLE_COMMAND_PALETTE = False
    CSS = f"""{Shell.CSS}
    Screen {{ overflow: hidden; }}
    Static {{ text-wrap: nowrap; text-overflow: ellipsis; }}
    #heading, #status, KeyBar {{ height: 1; padding: 0 1; }}
    """
    BINDINGS = [Binding("q,ctrl+c", "quit", "Quit", priority=True)]

    def __init__(self) -> None:
        super().__init__()
        self.stepper = Stepper()
        self._busy = False
        self._began = 0.0
        self._timer: Timer | None = None
        self._speed = 1.0

    def on_mount(self) -> None:
        self._continue()

    def on_key(self, event: Key) -> None:
        if len(self.screen_stack) > 1:
            return
        event.prevent_default()  # Or the key that opens a question would go on to answer it.
        if event.character in ("+", "=", "-"):
            factor = 0.5 if event.character == "-" else 2
            self._speed = max(_SLOWEST, min(_FASTEST, self._speed * factor))
        self._press(event.key)
        self._continue()

    def _press(self, key: str) -> None:
        """Handle a key that was pressed with no sheet or dialog open."""
        raise NotImplementedError

    def _due(self) -> tuple[Callable[[], Outcome], float] | None:
        """The next job, and how long after the last one it is to begin."""
        raise NotImplementedError

    def _take(self, outcome: Outcome) -> None:
        """Receive what came of a job."""
        raise NotImplementedError

    def _show(self) -> None:
        """Update the widgets."""
        raise NotImplementedError

    def _continue(self) -> None:
        """Start or schedule the job that is due, and update the widgets."""
        if self._timer:
            self._timer.stop()
        if not self._busy and (due := self._due()):
            job, interval = due
            if (wait := self._began + interval - time.monotonic()) > 0:
                self._timer = self.set_timer(wait, partial(self.call_later, self._continue))
            else:
                self._busy, self._began = True, time.monotonic()
                self.stepper.jobs.put(partial(self._do_on_thread, job))
        self._show()

    def _do_on_thread(self, job: Callable[[], Outcome]) -> None:
        try:
            self.call_later(self._job_done, job())
        except Exception as error:
            self.call_later(self.exit, error)
        except SystemExit as error:
            self.call_later(self.exit, RuntimeError(f"the environment called exit({error.code})"))

    def _job_done(self, outcome: Outcome) -> None:
        self._busy = False
        self._take(outcome)
        self._continue()

    def _show_keys(self, hints: list[Hint], summary: str = "") -> None:
        self.query_one(KeyBar).show([("q", "Quit", True), *hints], summary, colour=MUTED)

    def _paced(self, per_second: float) -> tuple[int, float]:
        """The steps to take for the next frame at the chosen speed, and the seconds they last."""
        pace = per_second * self._speed
        steps = math.ceil(pace / _MOST_FRAMES_PER_SECOND)
        return steps, steps / pace

    def _set_line(self, selector: str, text: Content) -> None:
        self.query_one(selector, Static).update(text, layout=False)


def heading(env_name: str, seating: str) -> Content:
    return Content.assemble(
        ("coachbox  ", "bold $accent"),
        (one_line(env_name), "bold"),
        (f"  {one_line(seating)}", MUTED),
    )


def badge(word: str, colour: str) -> Content:
    return Content.styled(f" {one_line(word).upper()} ".center(12), f"bold $background on {colour}")
