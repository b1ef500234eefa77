"""What signals mean to a host."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from coachbox.trainers.host.controls import Controls


@contextmanager
def stop_on_signals(controls: Controls) -> Iterator[None]:
    """Have Ctrl-C and SIGTERM save and stop, and SIGUSR1 save and go on.

    A second Ctrl-C does not wait, and a hang-up is ignored.
    """
    if threading.current_thread() is not threading.main_thread():
        yield  # Python lets only the main thread handle signals.
        return
    interrupted = False

    def on_interrupt(number: int, _: FrameType | None) -> None:
        nonlocal interrupted
        if interrupted:
            os._exit(128 + number)
        interrupted = True
        controls.request_stop("Ctrl-C", 128 + number)

    before = {
        signal.SIGINT: signal.signal(signal.SIGINT, on_interrupt),
        signal.SIGTERM: signal.signal(
            signal.SIGTERM, lambda number, _: controls.request_stop("SIGTERM", 128 + number)
        ),
        signal.SIGUSR1: signal.signal(signal.SIGUSR1, lambda *_: controls.request_save()),
        signal.SIGHUP: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
