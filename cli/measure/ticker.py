"""A sign of life while episodes are played."""

import os
import time
from contextlib import suppress

from coachbox.runlog.reading.formatting import short_duration

_STDERR = 2
_PATIENCE_SECONDS = 1.0


class Ticker:
    """One line on a terminal, which rewrites itself and leaves nothing behind."""

    def __init__(self, total: int, unit: str) -> None:
        self.done = 0
        self._of = f"of {total:,} {unit}s"
        self._started = self._shown = time.monotonic()
        self._seen = os.isatty(_STDERR) and os.environ.get("TERM") != "dumb"

    def show(self) -> None:
        if (now := time.monotonic()) - self._shown >= _PATIENCE_SECONDS:
            self._shown = now
            self._write(f"{self.done:,} {self._of} in {short_duration(now - self._started)}")

    def close(self) -> None:
        if self._shown != self._started:
            self._write("")

    def _write(self, text: str) -> None:
        if self._seen:
            with suppress(OSError):
                os.write(_STDERR, f"\x1b[K{text}\r".encode())
