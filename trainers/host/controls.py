"""The host's requests to the training thread: pause, stop, save, evaluate and edit.

The host saves, evaluates and edits only in `check`, which a trainer calls where its state is
consistent. A model call that is in the way raises `Interrupted`, and is rejoined afterwards.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress

from coachbox.llm.batches import POLL_SECONDS, Interrupted, check_batch
from coachbox.runlog import stopwatch
from coachbox.runlog.errors import RefusedError


class Stopped(BaseException):
    """Raised in a trainer when its run must end. Like `KeyboardInterrupt` it is no `Exception`,
    so a trainer's own error handling does not swallow it."""

    def __init__(self, reason: str, exit_code: int = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.exit_code = exit_code


class Rebuild(BaseException):
    """Unwinds a trainer, and any thread of its own, so that it can be built from another config."""


class _PausedDuringEvaluation(Interrupted):
    """Ends an evaluation. Its calls in flight go on for as long as their client is open."""


class Controls:
    """Set by the host, and obeyed by the trainer."""

    def __init__(self) -> None:
        self.paused = False
        self.rebuilding = False
        self.stop: tuple[str, int] | None = None
        """The reason and the exit code of the first request to stop."""
        self.save_wanted = False
        self.training_thread = threading.current_thread()
        self.save: Callable[[], None] = lambda: None
        """Writes a checkpoint, once there is a trainer."""
        self.has_unsaved_steps: Callable[[], bool] = lambda: False
        self.show_pause: Callable[[], AbstractContextManager[None]] = nullcontext
        self._requests: deque[Callable[[], None]] = deque()
        self._pauses = 0
        self._pauses_before_evaluation: int | None = None
        self._shown_pause: ExitStack | None = None
        self._holding = self._repeatable = False

    @property
    def is_evaluating(self) -> bool:
        return self._pauses_before_evaluation is not None

    def request_stop(self, reason: str, exit_code: int = 0) -> None:
        """Ask for the run to end. Takes no lock, so a signal handler may call it."""
        self.stop = self.stop or (reason, exit_code)

    def request_save(self) -> None:
        """Ask for a checkpoint, if the run can write one. A signal handler may call this too."""
        self.save_wanted = True

    def request_pause(self) -> None:
        self.request_save()
        self._pauses += 1
        self.paused = True

    def request(self, work: Callable[[], None], *, first: bool = False) -> None:
        """Have the training thread do something at its next `check`."""
        (self._requests.appendleft if first else self._requests.append)(work)

    @contextmanager
    def holding_requests(self) -> Iterator[None]:
        """Hold requests back while the trainer is being built."""
        self._holding = True
        self._show(paused=False)
        try:
            yield
        finally:
            self._holding = False

    @contextmanager
    def repeatable(self, repeatable: bool = True) -> Iterator[None]:
        """Say whether the block's model calls may raise `Interrupted`."""
        before, self._repeatable = self._repeatable, repeatable
        try:
            yield
        finally:
            self._repeatable = before

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Let the block run although the run is paused. A new pause ends it with `RefusedError`."""
        if self.is_evaluating:
            raise RefusedError("an evaluation is under way")
        self._pauses_before_evaluation = self._pauses
        try:
            with stopwatch.spent_on(stopwatch.EVALUATING):
                yield
        except _PausedDuringEvaluation:
            raise RefusedError("the run was paused meanwhile. Ask again") from None
        finally:
            self._pauses_before_evaluation = None

    def check(self) -> None:
        """Carry out what is requested, wait while paused, and raise `Stopped` if the run ends."""
        self._obey(self._carry_out_requests)

    def check_in_model_call(self) -> None:
        """As `check`, but a request only interrupts the call."""
        self._obey(self._interrupt_for_requests)

    def _obey(self, attend: Callable[[], None]) -> None:
        is_trainer = threading.current_thread() is self.training_thread
        while True:
            if is_trainer:
                attend()
            elif self.rebuilding:  # Or a paused thread would hold the old trainer up.
                raise Rebuild
            check_batch()
            if self.stop:
                raise Stopped(*self.stop)
            if self.is_evaluating:
                if is_trainer and self.paused and self._pauses_before_evaluation != self._pauses:
                    raise _PausedDuringEvaluation
                return
            paused = self.paused
            if is_trainer:
                self._show(paused)
            if not paused:
                return
            with stopwatch.spent_on(stopwatch.PAUSED):
                time.sleep(POLL_SECONDS)

    def _show(self, paused: bool) -> None:
        """Show or hide the paused status. It stays up across an interrupted call."""
        if paused and not self._shown_pause:
            self._shown_pause = ExitStack()
            self._shown_pause.enter_context(self.show_pause())
        elif self._shown_pause and not paused:
            shown, self._shown_pause = self._shown_pause, None
            shown.close()

    def _carry_out_requests(self) -> None:
        if self._holding or not (self.save_wanted or self._requests):
            return
        with self.repeatable(False):
            if self.save_wanted:
                self.save_wanted = False
                with suppress(RefusedError):
                    self.save()
            while self._requests:
                self._requests.popleft()()

    def _interrupt_for_requests(self) -> None:
        is_needed = self._requests or (self.save_wanted and self.has_unsaved_steps())
        if is_needed and self._repeatable and not self._holding:
            raise Interrupted
