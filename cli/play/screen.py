"""Running the TUI of `play` or `replay`."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coachbox.tui.play.paced_app import PacedApp


def run_screen(app: "PacedApp[Any]", before_exit: Callable[[], None] = lambda: None) -> None:
    """Run the app. If its environment hangs in a step, call `before_exit` and end the process."""
    failure = app.run()
    if not app.stepper.finish():
        # The step can't be interrupted, and its environment can't be closed while it runs.
        before_exit()
        os._exit(app.return_code or 0)
    if failure:
        raise failure
    if app.return_code:
        sys.exit(3)
