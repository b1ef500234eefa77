"""Timers that pause while another run, or the list of runs, is on the screen."""

from collections.abc import Callable

from textual.timer import Timer
from textual.widget import Widget


def poll_while_open(widget: Widget, seconds: float, callback: Callable[[], object]) -> Timer:
    """Like `set_interval`, but paused while another run or the list is on the screen."""
    timer = widget.set_interval(seconds, callback)

    def follow(_: object) -> None:
        if widget.screen in widget.app.screen_stack:
            timer.resume()
        else:
            timer.pause()

    widget.app.screen_change_signal.subscribe(widget, follow)
    return timer
