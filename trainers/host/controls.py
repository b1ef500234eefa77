"""What the host wants of the training thread."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


class Stopped(BaseException):
    """Raised in a trainer when its run must end. Like `KeyboardInterrupt` it is no `Exception`,
    so a trainer's own error handling does not swallow it."""

    def __init__(self, reason: str, exit_code: int = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.exit_code = exit_code


class Rebuild(BaseException):
    """Unwinds a trainer, and any thread of its own, so that it can be built from another config."""


class CalledOff(BaseException):
    """Unwinds an evaluation that was asked for, once the run has been paused during it."""


class RefusedError(Exception):
    """A command can't be carried out. The run goes on, and the sender is told why."""


class Controls:
    """Set by the host, and obeyed by the trainer at its next `RunContext.check`."""

    def __init__(self) -> None:
        self.paused = False
        self.pauses = 0
        """How many have begun."""
        self.rebuilding = False
        self.stop: tuple[str, int] | None = None
        """The reason and the exit code of the first request to stop."""
        self.training_thread = threading.current_thread()
        self.save: Callable[[], None] = lambda: None
        """Writes a checkpoint, once there is a trainer."""
        self.save_wanted = False
        self._errands: deque[Callable[[], None]] = deque()
        self._holding = False

    def request_stop(self, reason: str, exit_code: int = 0) -> None:
        """Ask for the run to end. Takes no lock, so a signal handler may call it."""
        self.stop = self.stop or (reason, exit_code)

    def request_save(self) -> None:
        """Ask for a checkpoint, if the run can write one. A signal handler may call this too."""
        self.save_wanted = True

    def add_errand(self, errand: Callable[[], None], *, first: bool = False) -> None:
        """Have the training thread do something while its state is at rest."""
        (self._errands.appendleft if first else self._errands.append)(errand)

    @contextmanager
    def holding_errands(self) -> Iterator[None]:
        """Let errands wait while there is no whole trainer to do them on."""
        self._holding = True
        try:
            yield
        finally:
            self._holding = False

    def run_errands(self) -> None:
        """Do what is waiting, in order. Only the training thread may."""
        if self.save_wanted and not self._holding:
            self.save_wanted = False
            with suppress(RefusedError):
                self.save()
        while self._errands and not self._holding:
            self._errands.popleft()()
