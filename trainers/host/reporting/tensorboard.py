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

        flat = {
            key: value if isinstance(value, int | float | str) else str(value)
            for key, value in flattened(settings).items()
            if value not in (None, {})
        }
        rows = (f"|{key}|{value}|".replace("\n", " ") for key, value in flat.items())
        table = summary.text("hyperparameters", "\n".join(["|param|value|", "|-|-|", *rows]))
        # Without its list of settings, TensorBoard makes one from all the runs that it shows.
        _, start, _ = summary.hparams(flat, {})
        self._write(time.time(), summary=table)
        self._write(time.time(), summary=start)

    def record(self, event: events.Event, view: RunView) -> None:
        """Write whatever of an event TensorBoard can show."""
        if isinstance(event, events.Rewound):
            self._forget_from(event.step + 1)
        elif measured := measurements(event):
            step, values = measured
            if isinstance(event, events.Metrics) and view.pace.recent:
                values = {**values, "charts/SPS": view.pace.recent}
            scalars = [{"tag": tag, "simple_value": value} for tag, value in values.items()]
            self._write(event.time, step=step, summary={"value": scalars} if scalars else None)

    def close(self) -> None:
        self._writer.close()

    def _forget_from(self, step: int) -> None:
        """Tell TensorBoard to drop what it has from a step on."""
        self._write(time.time(), step=step, session_log={"status": "START"})

    def _write(self, wall_time: float, **fields: object) -> None:
        from tensorboardX.proto.event_pb2 import Event

        self._writer.write_event(Event(wall_time=wall_time, **fields))
        self._writer.flush()
