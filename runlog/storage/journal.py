"""Append-only files of lines. A line counts only once its newline is written."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from coachbox.runlog.errors import naming

_BLOCK = 32768
_LONGEST = 64 * 2**20


def read_lines(path: Path, offset: int = 0) -> Iterator[bytes]:
    """The whole lines from byte `offset` on, each with its newline."""
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return
    with file:
        file.seek(offset)
        for line in file:
            if not line.endswith(b"\n"):
                return
            yield line


def lines_after(path: Path, start: int, *, ragged: bool = False) -> list[bytes]:
    """About 32 kB of lines from byte `start` on, with their newlines.

    `ragged` is for a program's raw output: an unfinished last line counts, and a long one is split.
    """
    with path.open("rb") as file:
        file.seek(start)
        data = file.read(_BLOCK) + file.readline(_BLOCK if ragged else _LONGEST)
    if not ragged and len(data) < _LONGEST:
        data = data[: data.rfind(b"\n") + 1]
    return data.splitlines(keepends=True)


def lines_before(path: Path, end: int, *, ragged: bool = False) -> list[bytes]:
    """About 32 kB of the lines that end at byte `end`, in the file's order."""
    size = _BLOCK
    with path.open("rb") as file:
        while True:
            start = file.seek(max(0, end - size))
            data = file.read(end - start)
            first = data.find(b"\n", 0, -1) + 1 if start else 0
            if first or not start or ragged or size >= _LONGEST:
                return data[first:].splitlines(keepends=True)
            size *= 4


def end_of_last_line(file: BinaryIO) -> int:
    """The offset after the last newline."""
    end = file.seek(0, os.SEEK_END)
    while end > 0:
        start = file.seek(max(0, end - _BLOCK))
        newline = file.read(end - start).rfind(b"\n")
        if newline >= 0:
            return start + newline + 1
        end = start
    return 0


class Journal:
    """The one writer of a file. Opening it cuts off a last line that a crash left unfinished."""

    def __init__(self, path: Path, *, synced: bool) -> None:
        self._path, self._synced = path, synced
        self._file = path.open("a+b", buffering=0)
        self.size = end_of_last_line(self._file)
        self._file.truncate(self.size)
        self._synced_size: int | None = None

    def append(self, line: str) -> None:
        """Add a line, wholly or not at all."""
        data = line.encode() + b"\n"
        try:
            rest = memoryview(data)
            with naming(self._path):
                while rest:
                    rest = rest[self._file.write(rest) :]
                if self._synced:
                    os.fsync(self._file.fileno())
        except OSError:
            self._file.truncate(self.size)
            raise
        self.size += len(data)

    def sync(self) -> None:
        """Put what has been appended on the disk."""
        if (size := self.size) != self._synced_size:
            with naming(self._path):
                os.fsync(self._file.fileno())
            self._synced_size = size

    def close(self) -> None:
        self._file.close()
