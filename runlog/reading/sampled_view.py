"""A view of very many events from a sample of their metrics, for a run with no snapshot."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from coachbox.runlog.reading.formatting import stored_log_line
from coachbox.runlog.reading.view import MAX_LOG_LINES, RunView, Sampled, fold_all
from coachbox.runlog.records.events import Event, Metrics, parse_event

MOST_READ_IN_FULL = 20_000
_BLOCKS = 2048
_PROBE_BYTES = 2**18
_KIND = re.compile(rb'"kind": ?"(\w+)"')
_ROUTINE = (b"metrics", b"phase")
_IN_NUMBERS = b"0123456789.+-e"


def is_long(path: Path, offset: int) -> bool:
    """Whether the events from byte `offset` on seem too many to wait for."""
    try:
        with path.open("rb") as file:
            unread = file.seek(0, 2) - offset
            file.seek(offset)
            probe = file.read(_PROBE_BYTES)
    except FileNotFoundError:
        return False
    return probe.count(b"\n") * unread > MOST_READ_IN_FULL * len(probe)


def fold_sampled(path: Path, view: RunView, offset: int) -> tuple[RunView, int]:
    """Fold the events from byte `offset` into `view`, and return it with the new offset.

    Only the history of metrics is approximate. In each block, the last report with a given set of
    metrics stands for all such reports, so rare metrics and latest values are kept.
    """
    messages: deque[bytes] = deque(maxlen=MAX_LOG_LINES)
    last_line = b""

    def sample(start: int) -> Iterator[Event]:
        nonlocal offset, last_line
        for block in _blocks(path, start):
            lines = BytesIO(block).readlines()  # Several times as fast as `split`.
            offset, last_line = offset + len(block), lines[-1]
            # Without its numbers, a line says only which metrics it has.
            shapes = BytesIO(block.translate(None, _IN_NUMBERS)).readlines()
            yield from _sample_block(lines, shapes, messages)

    view = fold_all(view, sample(offset))
    told = filter(None, map(stored_log_line, messages))
    log = sorted((*view.log, *told), key=lambda line: line.seq)[-MAX_LOG_LINES:]
    if last := parse_event(last_line):
        view = replace(view, seq=last.seq, updated=last.time)
    return replace(view, log=tuple(log), sampled=True), offset


def _blocks(path: Path, offset: int) -> Iterator[bytes]:
    """Whole lines, in about `_BLOCKS` pieces."""
    size = (path.stat().st_size - offset) // _BLOCKS
    with path.open("rb") as file:
        file.seek(offset)
        while (block := file.read(size) + file.readline()).endswith(b"\n"):
            yield block
    if whole := block[: block.rfind(b"\n") + 1]:
        yield whole


def _sample_block(
    lines: Sequence[bytes], shapes: Sequence[bytes], messages: deque[bytes]
) -> Iterator[Event]:
    """A block's events, with metrics sampled. Log lines go unparsed into `messages`."""
    kinds = {shape: _kind(lines[shapes.index(shape)]) for shape in set(shapes)}
    start = 0
    if others := {shape for shape, kind in kinds.items() if kind not in _ROUTINE}:
        for place in [place for place, shape in enumerate(shapes) if shape in others]:
            if kinds[shapes[place]] == b"log":
                messages.append(lines[place])
                continue
            yield from _last_of_each(lines[start:place], shapes[start:place], others)
            start = place + 1
            if event := parse_event(lines[place]):
                yield event
    yield from _last_of_each(lines[start:], shapes[start:], others)


def _last_of_each(
    lines: Sequence[bytes], shapes: Sequence[bytes], others: set[bytes]
) -> Iterator[Event]:
    counts, backward = Counter(shapes), shapes[::-1]
    for place in sorted(-1 - backward.index(shape) for shape in counts if shape not in others):
        event = parse_event(lines[place])
        if isinstance(event, Metrics):
            yield Sampled(**vars(event), stands_for=counts[shapes[place]])
        elif event:
            yield event


def _kind(line: bytes) -> bytes:
    found = _KIND.search(line)
    return found[1] if found else b""
