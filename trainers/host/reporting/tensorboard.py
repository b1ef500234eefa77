"""TensorBoard's copy of the events."""

import time
from collections.abc import Mapping
from pathlib import Path

from coachbox.configs.differences import flattened
from coachbox.runlog.reading.view import RunView, measurements
from coachbox.runlog.records import events

_NO_STEP = 2**63 - 1


class TensorBoardLog:
    """Writes at once, with no queue or thread, so a kill loses nothing before a checkpoint."""

    def __init__(self, folder: Path) -> None:
        from tensorboardX.event_file_writer import EventsWriter

        folder.mkdir(parents=True, exist_ok=True)
        # TensorBoard reads the files in the order of their names, which count only whole seconds.
        self._writer = EventsWriter(str(folder / "events"), f".{time.time_ns()}")
        # Its Python loader takes a run's first such mark for the start, and forgets nothing.
        self._forget_from(_NO_STEP)

    def describe(self, settings: Mapping[str, object]) -> None:
        """Write a run's settings as a table of text, and for the hyperparameters tab."""
        from tensorboardX import summary
        from tensorboardX.proto.event_pb2 import Event

        flat = {
            key: value if isinstance(value, int | float | str) else str(value)
            for key, value in flattened(settings).items()
            if value not in (None, {})
        }
        rows = (f"|{key}|{value}|".replace("\n", " ") for key, value in flat.items())
        table = summary.text("hyperparameters", "\n".join(["|param|value|", "|-|-|", *rows]))
        # Without its list of settings, TensorBoard makes one from all the runs that it shows.
        _, start, _ = summary.hparams(flat, {})
        for one in (table, start):
            self._writer.write_event(Event(wall_time=time.time(), summary=one))
        self._writer.flush()

    def record(self, event: events.Event, view: RunView) -> None:
        """Write whatever of an event TensorBoard can show."""
        from tensorboardX.proto.event_pb2 import Event

        if isinstance(event, events.Rewound):
            self._forget_from(event.step + 1)
        elif measured := measurements(event):
            step, values = measured
            record = Event(wall_time=event.time, step=step)
            if isinstance(event, events.Metrics) and view.pace.recent:
                values = {**values, "charts/SPS": view.pace.recent}
            for tag, value in values.items():
                record.summary.value.add(tag=tag, simple_value=value)
            self._writer.write_event(record)
            self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def _forget_from(self, step: int) -> None:
        """Tell TensorBoard to drop what it has from a step on."""
        from tensorboardX.proto.event_pb2 import Event, SessionLog

        restart = SessionLog(status=SessionLog.START)
        self._writer.write_event(Event(wall_time=time.time(), step=step, session_log=restart))
        self._writer.flush()
