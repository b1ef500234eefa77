"""Reading part of a long run's metrics again at full detail, for a zoomed chart."""

from collections.abc import Callable, Iterator
from pathlib import Path

from coachbox.runlog.reading.series import Series
from coachbox.runlog.reading.view import RunView, fold_all, measurements
from coachbox.runlog.records.events import Event, Rewound, parse_event
from coachbox.runlog.storage.journal import read_lines

_NEAR_BYTES = 16384
_LINES_BETWEEN_CHECKS = 64


def events_around(view: RunView, first_step: float, last_step: float) -> range:
    """The numbers of the events among which these steps are reported."""
    points = view.timeline.points
    first = max((seq for step, _, seq in points if step < first_step), default=0)
    last = next((seq for step, _, seq in points if step > last_step), view.seq)
    return range(first, last + 1)


def read_detail(
    path: Path,
    view: RunView,
    first_step: float,
    last_step: float,
    go_on: Callable[[], bool] = lambda: True,
) -> dict[str, Series]:
    """Each metric between two steps, as the events in `path` had it at the time of `view`.

    `go_on` is asked often. It may sleep to let other threads work, and may end the reading early.
    """
    around = events_around(view, first_step, last_step)

    def wanted() -> Iterator[Event]:
        for count, line in enumerate(read_lines(path, _offset_before(path, around.start))):
            if count % _LINES_BETWEEN_CHECKS == 0 and not go_on():
                return
            if (event := parse_event(line)) is None:
                continue
            if event.seq >= around.stop:
                return
            measured = measurements(event)
            if first_step <= measured[0] <= last_step if measured else isinstance(event, Rewound):
                yield event

    return fold_all(RunView(), wanted()).series


def _offset_before(path: Path, seq: int) -> int:
    """The start of a line at or a little before that event, found by halving."""
    low, high = 0, path.stat().st_size
    with path.open("rb") as file:
        while high - low > _NEAR_BYTES:
            middle = file.seek((low + high) // 2)
            start = middle + len(file.readline())
            event = parse_event(file.readline())
            if event and event.seq <= seq and start < high:
                low = start
            else:
                high = middle
    return low
