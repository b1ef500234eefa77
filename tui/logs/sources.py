"""The three files that can be browsed, each read a block at a time from any place in it."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from coachbox.runlog.reading.formatting import printable, stored_log_line
from coachbox.runlog.records.calls import Call, parse_call
from coachbox.runlog.records.events import Level
from coachbox.runlog.storage.journal import end_of_last_line, lines_after, lines_before

Direction = Literal[-1, 1]

_LONGEST_SKIP = 2**16
_TIME = re.compile(rb'"time":(\d+(?:\.\d+)?)')
_ERROR = re.compile(r"Traceback |Fatal |[\w.]*(Error|Exception)\b|[EF]\d{4} ")
_WARNING = re.compile(r"WARNING|W\d{4} |\S+:\d+: \w*Warning: ")


@dataclass(frozen=True, slots=True)
class LogEntry:
    """A line of a log, or a model call."""

    path: Path
    start: int
    end: int
    time: float | None
    level: Level
    text: str
    call: Call | None = None


@dataclass(frozen=True)
class LogSource:
    """A file of lines, some of which are entries. It may not exist yet."""

    path: Path
    ragged: ClassVar[bool] = False

    def entry(self, line: bytes, start: int) -> LogEntry | None:
        raise NotImplementedError

    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except FileNotFoundError:
            return 0

    def end(self) -> int:
        """Where the next entry will start."""
        size = self.size()
        if self.ragged or not size:
            return size
        with self.path.open("rb") as file:
            return end_of_last_line(file)

    def read(self, offset: int, direction: Direction) -> tuple[list[LogEntry], int]:
        """Read a block. Returns its entries, nearest first, and the offset reached."""
        read_block = lines_after if direction > 0 else lines_before
        try:
            lines = read_block(self.path, offset, ragged=self.ragged)
        except FileNotFoundError:
            return [], offset
        reached = offset + direction * sum(map(len, lines))
        entries, start = [], min(offset, reached)
        for line in lines:
            if entry := self.entry(line, start):
                entries.append(entry)
            start += len(line)
        return entries[::direction], reached

    def line_from(self, offset: int) -> tuple[int, float | None]:
        """Where the first line at or after an offset starts, and its time if it has one."""
        if offset >= (end := self.end()):
            return end, None
        with self.path.open("rb") as file:
            if offset:
                file.seek(offset - 1)
                file.readline(_LONGEST_SKIP if self.ragged else -1)
            start, stamp = file.tell(), _TIME.search(file.read(64))
        return min(start, end), float(stamp[1]) if stamp else None

    def offset_at(self, time: float) -> int:
        """The start of the first line from that time on."""

        def is_late(offset: int) -> bool:
            found = self.line_from(offset)[1]
            return found is None or found >= time

        return self.line_from(bisect_left(range(self.end()), True, key=is_late))[0]


@dataclass(frozen=True)
class Events(LogSource):
    """`events.jsonl`, in the words of the progress page."""

    unit: str

    def entry(self, line: bytes, start: int) -> LogEntry | None:
        if (said := stored_log_line(line, self.unit)) is None:
            return None
        return LogEntry(self.path, start, start + len(line), said.time, said.level, said.text)


class CallSource(LogSource):
    """`calls.jsonl`, with a model call on each line."""

    def entry(self, line: bytes, start: int) -> LogEntry | None:
        if (call := parse_call(line)) is None:
            return None
        level: Level = "warning" if call.problem else "info"
        return LogEntry(self.path, start, start + len(line), call.time, level, "", call)


class HostLog(LogSource):
    """`host.log`: whatever the host's process printed. Levels are guessed, and only marked."""

    ragged = True

    def entry(self, line: bytes, start: int) -> LogEntry | None:
        text = printable(line.decode(errors="replace")).rstrip()
        head = text[:300]
        level: Level = (
            "error" if _ERROR.match(head) else "warning" if _WARNING.match(head) else "info"
        )
        return LogEntry(self.path, start, start + len(line), None, level, text)


def whole_call(entry: LogEntry) -> Call | None:
    """The call with its texts, which a list does not keep."""
    try:
        with entry.path.open("rb") as file:
            file.seek(entry.start)
            return parse_call(file.read(entry.end - entry.start))
    except OSError:
        return None
