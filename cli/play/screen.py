"""Running a screen of `play` or `replay`, and leaving it whatever its environment is doing."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coachbox.tui.play.paced_app import PacedApp


def run_screen(app: "PacedApp[Any]", farewell: Callable[[], None] = lambda: None) -> None:
    """`farewell` is called only if the process has to end here and now."""
    failure = app.run()
    if not app.stepper.finish():
        # A step that does not return can't be interrupted, nor its environment closed under it.
        farewell()
        os._exit(app.return_code or 0)
    if failure:
        raise failure
    if app.return_code:
        sys.exit(3)
