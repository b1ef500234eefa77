"""A bounded stretch of the entries that pass a filter, which slides over files of any size."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from coachbox.tui.logs.sources import Direction, LogEntry, LogSource

Place = LogEntry | float | Literal["start", "end"]
"""Where to open a window: at an entry, at a share of the first file, or at an end."""


class _Edge:
    """One end of the window, with what has been read beyond it. Files are merged by time."""

    def __init__(
        self, sources: Sequence[LogSource], offsets: dict[Path, int], direction: Direction
    ) -> None:
        self.offsets = dict(offsets)
        self._sources = sources
        self._direction = direction
        self._read: dict[Path, deque[LogEntry]] = {source.path: deque() for source in sources}
        self._spent: set[Path] = set()

    @property
    def reached(self) -> bool:
        """Whether there is nothing beyond."""
        return len(self._spent) == len(self._sources)

    def step(self) -> LogEntry | None:
        """Do a small piece of reading, and return the next entry if it is ready."""
        for source in self._sources:
            path = source.path
            if not self._read[path] and path not in self._spent:
                entries, offset = source.read(self.offsets[path], self._direction)
                if offset == self.offsets[path]:
                    self._spent.add(path)
                self._read[path].extend(entries)
                self.offsets[path] = offset
                return None
        waiting = [read for read in self._read.values() if read]
        return min(waiting, key=lambda read: self._direction * (read[0].time or 0)).popleft()

    def take_back(self, entry: LogEntry) -> None:
        """Make the window's outermost entry the next of its file again."""
        self._read[entry.path].clear()
        self.offsets[entry.path] = entry.start if self._direction > 0 else entry.end
        self.look_again(entry.path)

    def look_again(self, path: Path) -> None:
        self._spent.discard(path)


class Window:
    """The entries held. They are numbered from where it opened: 0 there, and -1 before it."""

    def __init__(
        self,
        sources: Sequence[LogSource],
        apply: Callable[[LogEntry], LogEntry | None],
        place: Place,
    ) -> None:
        self._sources = sources
        self._filter = apply
        self._entries: deque[LogEntry] = deque()
        self._first = 0
        self._sizes = {source.path: source.size() for source in sources}
        offsets = _offsets(sources, place)
        self._older = _Edge(sources, offsets, -1)
        self._newer = _Edge(sources, offsets, 1)

    def __getitem__(self, number: int) -> LogEntry:
        return self._entries[number - self._first]

    @property
    def numbers(self) -> range:
        return range(self._first, self._first + len(self._entries))

    @property
    def at_start(self) -> bool:
        return self._older.reached

    @property
    def at_end(self) -> bool:
        return self._newer.reached

    @property
    def holds_all(self) -> bool:
        return self.at_start and self.at_end

    @property
    def searched(self) -> float:
        """The share of the files that lies between the two edges."""
        covered = sum(self._newer.offsets.values()) - sum(self._older.offsets.values())
        return min(1, covered / max(1, sum(self._sizes.values())))

    def share_before(self, entry: LogEntry) -> float:
        """How far into its file an entry is."""
        return min(1, entry.end / max(1, self._sizes[entry.path]))

    def notice_growth(self) -> int | None:
        """The bytes that have been added, or None if a file has been cut short."""
        grown = 0
        for source in self._sources:
            path, size = source.path, source.size()
            if size < self._newer.offsets[path]:
                return None
            if size != self._sizes[path]:
                grown += size - self._sizes[path]
                self._sizes[path] = size
                self._newer.look_again(path)
        return grown

    def surround(self, number: int | None, reach: int, seconds: float) -> bool:
        """Work towards holding `reach` entries to each side of one, or of the newest if None.

        Stops after about `seconds`, and says whether it is done.
        """
        deadline = time.monotonic() + seconds
        while True:
            held = self.numbers
            centre = held.stop if number is None else number
            older = not self.at_start and held.start > centre - reach
            newer = not self.at_end and held.stop <= centre + reach
            if older and (entry := self._next(self._older)):
                self._entries.appendleft(entry)
                self._first -= 1
            if newer and (entry := self._next(self._newer)):
                self._entries.append(entry)
            if not (older or newer) or time.monotonic() > deadline:
                self._trim(centre - 2 * reach, centre + 2 * reach)
                return not (older or newer)

    def _next(self, edge: _Edge) -> LogEntry | None:
        entry = edge.step()
        return entry and self._filter(entry)

    def _trim(self, first: int, last: int) -> None:
        while self._entries and self.numbers.start < first:
            self._older.take_back(self._entries.popleft())
            self._first += 1
        while self._entries and self.numbers.stop - 1 > last:
            self._newer.take_back(self._entries.pop())


def _offsets(sources: Sequence[LogSource], place: Place) -> dict[Path, int]:
    """The offset of a place in its own file, and of the same moment in the others."""
    if isinstance(place, str) or not sources:
        return {source.path: source.end() if place == "end" else 0 for source in sources}
    if isinstance(place, LogEntry):
        path, start, moment = place.path, place.start, place.time
    else:
        path = sources[0].path
        start, moment = sources[0].line_from(int(place * sources[0].size()))
    return {
        source.path: start if source.path == path else source.offset_at(moment or math.inf)
        for source in sources
    }
