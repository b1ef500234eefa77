"""A stored view, so that a long run opens without reading all its events.

It is only a cache: one that is missing, damaged or ahead of the events is ignored.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from coachbox.runlog.reading.sampled_view import fold_sampled, is_long
from coachbox.runlog.reading.view import RunView, fold_all
from coachbox.runlog.records.events import Event, parse_event
from coachbox.runlog.storage.atomic import write_atomically
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.runlog.storage.journal import read_lines

_LAYOUT = 5
"""Raise this when `RunView` or `fold` changes, so that older snapshots are worked out again."""


@dataclass(frozen=True)
class Snapshot:
    """The view after the first `offset` bytes of the events."""

    view: RunView = field(default_factory=RunView)
    offset: int = 0
    layout: int = _LAYOUT


_SNAPSHOT = TypeAdapter(Snapshot)
_last_sampled: dict[object, Snapshot] = {}


def write_snapshot(run: RunDirectory, snapshot: Snapshot) -> None:
    """Replace the run's snapshot."""
    write_atomically(run.snapshot, _SNAPSHOT.dump_json(snapshot), durable=False)


def read_snapshot(run: RunDirectory, *, exact: bool = False) -> Snapshot:
    """The stored snapshot with the events since then folded in, or all of them if it is no use.

    If they are very many their metrics are sampled, unless the view must be `exact`.
    """
    stored = stored_snapshot(run)
    offset = stored.offset
    if not exact and is_long(run.events, offset):
        return _sampled(run.events, stored)

    def later_events() -> Iterator[Event]:
        nonlocal offset
        for line in read_lines(run.events, offset):
            offset += len(line)
            if event := parse_event(line):
                yield event

    view = fold_all(stored.view, later_events())
    return Snapshot(view, offset)


def stored_snapshot(run: RunDirectory) -> Snapshot:
    """The run's snapshot as it is on disk, or that of no events."""
    try:
        snapshot = _SNAPSHOT.validate_json(run.snapshot.read_bytes())
        usable = snapshot.layout == _LAYOUT and 0 <= snapshot.offset <= run.events.stat().st_size
    except (OSError, ValidationError):
        return Snapshot()
    return snapshot if usable else Snapshot()


def _sampled(path: Path, stored: Snapshot) -> Snapshot:
    """A sampled snapshot. The last is cached, as the run screen and the run list both ask."""
    status = path.stat()
    stamp = (path, status.st_ino, status.st_size, status.st_mtime_ns)
    if (snapshot := _last_sampled.get(stamp)) is None:
        snapshot = Snapshot(*fold_sampled(path, stored.view, stored.offset))
        _last_sampled.clear()
        _last_sampled[stamp] = snapshot
    return snapshot
