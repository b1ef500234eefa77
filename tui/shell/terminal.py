"""What the terminal can show, and leaving with it when it goes."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 2.0
_STDIN = 0


def why_ascii() -> str | None:
    """Why the terminal is taken to have nothing but ASCII, if it is."""
    variables = os.environ
    if said := variables.get("COACHBOX_ASCII"):
        return None if said == "0" else "COACHBOX_ASCII is set"
    # In the C locale Python speaks UTF-8 all the same, and sets LC_CTYPE to say so.
    chosen = variables.get("LC_CTYPE", "").replace("C.UTF-8", "")
    locale = variables.get("LC_ALL") or chosen or variables.get("LANG", "")
    encoding = (sys.__stdout__ and sys.__stdout__.encoding) or ""
    if locale in ("C", "POSIX") or encoding.lower().replace("-", "") != "utf8":
        return "the locale is not a UTF-8 one"
    term = variables.get("TERM", "")
    return f"TERM is {term}" if term.startswith("vt") else None


@contextmanager
def leaving_with_the_terminal(leave: Callable[[], object]) -> Iterator[None]:
    """End this process if its terminal goes, and call `leave` on SIGTERM.

    A thread watches, because a frozen terminal blocks the event loop. Where no SIGHUP arrives, as
    under nohup, Textual would otherwise spin on dead input for ever.
    """
    over, had_terminal = threading.Event(), os.isatty(_STDIN)

    def watch() -> None:
        while not over.wait(_POLL_SECONDS):
            if had_terminal and not os.isatty(_STDIN):
                os._exit(128 + signal.SIGHUP)

    def terminate(*_: object) -> None:
        leave()
        last_resort = threading.Timer(_PATIENCE_SECONDS, os._exit, [128 + signal.SIGTERM])
        last_resort.daemon = True
        last_resort.start()

    threading.Thread(target=watch, name="terminal", daemon=True).start()
    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        over.set()
        signal.signal(signal.SIGTERM, before)
