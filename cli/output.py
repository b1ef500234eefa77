"""Writing to a terminal or a pipe that may go away at any moment."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import typer

from coachbox.runlog.reading.formatting import printable

_STDOUT, _STDERR = 1, 2
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"


class Output:
    """Standard output, as text or as JSON lines. Losing it never disturbs a run."""

    def __init__(self, *, json: bool = False) -> None:
        self.json = json
        self.live = not json and os.isatty(_STDOUT) and os.environ.get("TERM") != "dumb"
        """Whether `show` has a terminal to draw on."""
        self._descriptor = _STDOUT
        self.shown: Sequence[str] = ()
        if json:
            # Whatever a library prints, from Python or from C, goes to standard error.
            sys.stdout.flush()
            self._descriptor = os.dup(_STDOUT)
            os.dup2(_STDERR, _STDOUT)

    def line(self, text: str) -> None:
        """Print text."""
        self.show(())
        _write(self._descriptor, printable(text))

    def show(self, lines: Sequence[str]) -> None:
        """Draw lines below the text, in place of those last shown. They leave nothing behind."""
        if not self.live or tuple(lines) == self.shown or not _in_the_foreground():
            return
        self.shown = tuple(lines)
        # The cursor rests at their start, so what a library prints replaces them and stays.
        back = f"\x1b[{len(lines) - 1}A" if len(lines) > 1 else ""
        text = "\n".join(f"\x1b[K{printable(line)}" for line in lines)
        _write(self._descriptor, f"\r{_NO_WRAP}{text}\x1b[J{_WRAP}{back}", end="\r")

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """Print plain columns that never wrap or shorten a name, so that `grep` and `awk` work."""
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            self.line("  ".join(map(str.ljust, row, widths)).rstrip())

    def record(self, values: dict[str, Any]) -> None:
        """Print one JSON line."""
        _write(self._descriptor, json.dumps(values))


def print_error(message: str) -> None:
    """Print an error on standard error."""
    _write(_STDERR, "\n".join(f"Error: {line}" for line in printable(message).splitlines()))


def print_note(message: str) -> None:
    """Print, on standard error, something that is not a command's result."""
    _write(_STDERR, printable(message))


def has_terminal() -> bool:
    """Whether a person is there to see a TUI and press its keys."""
    return os.isatty(0) and os.isatty(_STDOUT) and os.environ.get("TERM") != "dumb"


def confirmed(question: str) -> bool:
    """Ask a yes-or-no question. Enter, Ctrl-C and Ctrl-D mean no."""
    try:
        return typer.confirm(question, prompt_suffix=" ")
    except typer.Abort:
        _write(_STDOUT, "")
        return False


def _in_the_foreground() -> bool:
    """A command that was started with `&` must not draw over the user's prompt."""
    try:
        return os.tcgetpgrp(_STDOUT) == os.getpgrp()
    except OSError:
        return True


def _write(descriptor: int, text: str, end: str = "\n") -> None:
    # Unbuffered, so that nothing is left for the interpreter to fail on when it exits.
    data = (text + end).encode(sys.getfilesystemencoding(), errors="replace")
    with suppress(OSError):
        while data:
            data = data[os.write(descriptor, data) :]
