"""coachbox in a real pseudo-terminal, with the time at which each piece of output came."""

import os
import pty
import re
import select
import subprocess
import sys
import termios
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import pyte

from common import COACHBOX, environment

_LOGIN = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
_SETTINGS = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "COACHBOX_ASCII": "0"}


class Terminal:
    """Output is only stored as it comes. Working out the screen is slow, and waits until asked."""

    def __init__(
        self, folder: Path, *arguments: str, size: tuple[int, int] = (80, 24), **variables: str
    ) -> None:
        self._keyboard, line = pty.openpty()
        termios.tcsetwinsize(line, size[::-1])
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self._unseen: list[tuple[float, bytes]] = []
        self.received = 0
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _LOGIN, COACHBOX, *arguments],
            stdin=line,
            cwd=folder,
            env=environment(folder) | _SETTINGS | variables,
        )
        os.close(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.hang_up()
        self.process.wait(timeout=10)

    @property
    def text(self) -> str:
        """The screen, as far as it has been worked out."""
        rows, columns = range(self.screen.lines), range(self.screen.columns)
        return "\n".join("".join(self.screen.buffer[y][x].data for x in columns) for y in rows)

    def hang_up(self) -> None:
        if self._keyboard >= 0:
            os.close(self._keyboard)
            self._keyboard = -1

    def listen(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self._keyboard], [], [], left)[0]:
                data = os.read(self._keyboard, 1 << 16)
                self._unseen.append((time.perf_counter(), data))
                self.received += len(data)

    def press(self, keys: str) -> float:
        """Type, with the screen up to date, and return when."""
        self.listen(0.001)
        self.catch_up()
        pressed = time.perf_counter()
        os.write(self._keyboard, keys.encode())
        return pressed

    def catch_up(self) -> None:
        self._stream.feed(_plain(b"".join(data for _, data in self._unseen)))
        self._unseen.clear()

    def when(self, holds: Callable[[Self], object], listening: float = 0.3) -> float:
        """The time of the first output after which this holds. It listens undisturbed at first."""
        for _ in range(int(120 / listening)):
            self.listen(listening)
            while self._unseen:
                came, data = self._unseen.pop(0)
                self._stream.feed(_plain(data))
                if holds(self):
                    return came
        raise TimeoutError(self.text)

    def shows(self, words: str, listening: float = 0.3) -> float:
        return self.when(lambda terminal: words in terminal.text, listening)


def _plain(data: bytes) -> bytes:
    """Without the requests of kitty's keyboard protocol, which pyte would print."""
    return re.sub(rb"\x1b\[[<>]\d*u", b"", data)
