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
        self._beneath: dict[object, events.Status] = {}
        """For each activity under way, oldest first, the status to go back to."""

    @property
    def current(self) -> events.Status:
        view = self._recorder.view
        return events.Status(state=cast(Activity, view.state), detail=view.detail)

    @contextmanager
    def showing(self, detail: str, state: Activity | None = None) -> Iterator[None]:
        """Show a status during the block. It stays if the block fails, as the run then ends."""
        key = object()
        with self._changing:
            before = self._beneath[key] = self.current
            self._recorder.emit(events.Status(state=state or before.state, detail=detail))
        try:
            yield
        except BaseException as error:
            self._end(key, restore=isinstance(error, Interrupted))
            raise
        self._end(key, restore=True)

    def _end(self, key: object, *, restore: bool) -> None:
        """End an activity. If a later one is still shown, that one inherits its fallback."""
        with self._changing:
            keys = list(self._beneath)
            before = self._beneath.pop(key)
            if key is not keys[-1]:
                self._beneath[keys[keys.index(key) + 1]] = before
            elif restore:
                self._recorder.emit(before)
