"""What a run shows that it is doing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from coachbox.llm.batches import Interrupted
from coachbox.runlog.records import events
from coachbox.runlog.records.events import Activity
from coachbox.trainers.host.reporting.recorder import Recorder


class StatusStack:
    """Activities that nest, on any threads. The latest one shows."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._changing = threading.Lock()
        self._activities: dict[object, tuple[str, Activity | None]] = {}
        self._shown: events.Status | None = None
        self._beneath = events.Status(state="starting")
        """The status to go back to when no activity is left."""

    @contextmanager
    def showing(self, detail: str, state: Activity | None = None) -> Iterator[None]:
        """Show a status during the block. It stays if the block fails, as the run then ends."""
        key, goes_on = object(), False
        with self._changing:
            self._activities[key] = (detail, state)
            self._show()
        try:
            yield
            goes_on = True
        except Interrupted:
            goes_on = True
            raise
        finally:
            with self._changing:
                del self._activities[key]
                if goes_on:
                    self._show()

    def _show(self) -> None:
        view = self._recorder.view
        current = events.Status(state=cast(Activity, view.state), detail=view.detail)
        if current != self._shown:  # It was emitted directly.
            self._beneath = current
        self._shown = self._beneath
        for detail, state in self._activities.values():
            self._shown = events.Status(state=state or self._shown.state, detail=detail)
        if self._shown != current:
            self._recorder.emit(self._shown)
