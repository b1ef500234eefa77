"""Where one thread's time goes. Each second counts once, for the innermost `spent_on` block."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

STARTING = "starting"
COMPILING = "compiling"
ENVIRONMENT = "environment"
LEARNING = "learning"
FUSED = "environment and learning"
"""One compiled program does both, so they can't be timed apart."""
ACTORS = "waiting on environments"
MODEL = "waiting on the model"
PERSON = "waiting on a person"
EVALUATING = "evaluating"
SCENES = "drawing"
SAVING = "saving"
PAUSED = "paused"
OTHER = "everything else"
SCRIPT = "the script"

_running: ContextVar["Stopwatch | None"] = ContextVar("stopwatch", default=None)


class Stopwatch:
    """Times the thread that enters `running`, and may be read from any."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._work: str | None = None
        self._since = clock()
        self._changing = threading.Lock()

    @contextmanager
    def running(self, work: str) -> Iterator[None]:
        """Time this thread. What no inner block claims counts as `work`."""
        token = _running.set(self)
        try:
            with spent_on(work):
                yield
        finally:
            _running.reset(token)

    def seconds(self) -> dict[str, float]:
        """By kind of work, up to this moment."""
        with self._changing:
            self._count()
            return dict(self._seconds)

    def switch(self, work: str | None) -> str | None:
        """Count the time from now on as `work`, and return what was counted before."""
        with self._changing:
            self._count()
            before, self._work = self._work, work
            return before

    def _count(self) -> None:
        now = self._clock()
        if self._work is not None:
            self._seconds[self._work] += now - self._since
        self._since = now


@contextmanager
def spent_on(work: str) -> Iterator[None]:
    """Count the block as this work. On a thread that is not being timed it does nothing."""
    if (stopwatch := _running.get()) is None:
        yield
        return
    before = stopwatch.switch(work)
    try:
        yield
    finally:
        stopwatch.switch(before)
