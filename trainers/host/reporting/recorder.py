"""The writing end of a run's events."""

import threading
import time
from collections.abc import Mapping
from pathlib import Path

from coachbox.runlog.reading.snapshot import Snapshot, read_snapshot, write_snapshot
from coachbox.runlog.reading.view import fold
from coachbox.runlog.records.events import Event
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.runlog.storage.journal import Journal
from coachbox.trainers.host.reporting.tensorboard import TensorBoardLog

_EVENTS_BETWEEN_SNAPSHOTS = 2000


class Recorder:
    """Appends events from any thread, and updates the view, the snapshot and TensorBoard."""

    def __init__(self, run: RunDirectory) -> None:
        self._run = run
        self._journal = Journal(run.events, synced=False)
        self._tensorboards: dict[Path, TensorBoardLog] = {}
        self._writing = threading.Lock()
        self._muted = False
        self.view = read_snapshot(run, exact=True).view
        # A power cut can leave a snapshot ahead of the events. It must go before they pass it.
        self._write_snapshot()

    def add_tensorboard(self, folder: Path, settings: Mapping[str, object] | None = None) -> None:
        """From now on, also write TensorBoard logs to this folder, first of all the settings."""
        log = self._tensorboards.get(folder) or TensorBoardLog(folder)
        with self._writing:
            self._tensorboards[folder] = log
            if settings:
                log.describe(settings)

    def emit(self, event: Event) -> None:
        """Append an event."""
        with self._writing:
            if self._muted:
                return
            event = event.model_copy(update={"seq": self.view.seq + 1, "time": time.time()})
            self._journal.append(event.model_dump_json())
            self.view = fold(self.view, event)
            for log in self._tensorboards.values():
                log.record(event, self.view)
            if event.seq % _EVENTS_BETWEEN_SNAPSHOTS == 0:
                self._write_snapshot()

    def sync(self) -> None:
        """Put the events on the disk, so that no checkpoint is ever ahead of them."""
        self._journal.sync()

    def mute(self) -> None:
        """Drop every later event, since the run is no longer this host's."""
        self._muted = True

    def close(self) -> None:
        with self._writing:
            try:
                self._write_snapshot()
            finally:
                self._journal.close()
                for log in self._tensorboards.values():
                    log.close()

    def _write_snapshot(self) -> None:
        if not self._muted:
            write_snapshot(self._run, Snapshot(self.view, self._journal.size))
