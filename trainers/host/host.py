"""The host: the one process that writes to a run while it trains."""

import os
import socket
import time
import traceback
from contextlib import ExitStack, suppress

from coachbox.runlog.errors import writing_to
from coachbox.runlog.reading.results import results_of, summary_of
from coachbox.runlog.records import events
from coachbox.runlog.records.calls import CallLog
from coachbox.runlog.storage.atomic import remove_drafts
from coachbox.runlog.storage.checkpoints import LEAGUE
from coachbox.runlog.storage.ledger import Ledger
from coachbox.runlog.storage.lock import HostLock, RunLostError
from coachbox.runlog.storage.spending import OverBudgetError
from coachbox.trainers.errors import exit_code_of, explain, is_out_of_room
from coachbox.trainers.host.context import RunContext
from coachbox.trainers.host.controls import Controls, Stopped
from coachbox.trainers.host.inbox import Inbox, Steering
from coachbox.trainers.host.reporting.recorder import Recorder

ATTEND_SECONDS = 0.05
SAVE_SECONDS = 120.0
"""How often progress is saved, so that a kill loses under five minutes with the current step."""
_SYNC_SECONDS = 1.0
"""How often the logs are put on the disk. Until then NFS shows them to no other machine."""


class Host:
    """Opens a locked run's files, attends to the outside world, and writes how the run ended."""

    def __init__(self, lock: HostLock, controls: Controls, deadline: float | None = None) -> None:
        """`deadline` is the `time.time()` at which to save and stop. `end` releases the lock."""
        self.run = lock.run
        self.controls = controls
        self.lock = lock
        self._deadline = deadline
        self._trouble: OSError | RunLostError | None = None
        self._synced_at = self._save_asked_at = time.monotonic()
        self._save_asked_for = 0
        with writing_to(self.run.path), ExitStack() as opened:
            opened.callback(lock.release)
            checkpoints = self.run.checkpoints
            for folder in (self.run.path, checkpoints, checkpoints / LEAGUE, self.run.media):
                remove_drafts(folder)
            self.ledger = Ledger(self.run.ledger)
            opened.callback(self.ledger.close)
            calls = self._calls = CallLog(self.run.calls)
            opened.callback(calls.close)
            self.recorder = Recorder(self.run)
            opened.callback(self.recorder.close)
            self.recorder.emit(events.Started(host=socket.gethostname(), pid=os.getpid()))
            self.context = RunContext(self.run, self.recorder, self.ledger, calls, controls)
            self._opened = opened.pop_all()

    def inbox(self, steering: Steering) -> Inbox:
        """The run's commands, carried out through `steering`."""
        self.controls.save = steering.save
        self.controls.has_unsaved_steps = self._has_unsaved_steps
        return Inbox(self.context, self.controls, self.ledger, steering)

    def attend(self, inbox: Inbox) -> None:
        """Write the heartbeat, take commands and check the time. Call it every `ATTEND_SECONDS`."""
        if self._deadline is not None and time.time() >= self._deadline:
            self.controls.request_stop("--max-time is up")
        try:
            self.lock.beat()
            inbox.take_commands()
            self._save_by_the_clock()
            self._sync()
        except (OSError, RunLostError) as error:
            # On a full disk, stopping gives the trainer its chance to save.
            self._trouble = self._trouble or error
            self.controls.request_stop(explain(error))
            if isinstance(error, RunLostError):
                self.recorder.mute()

    def end(self, cause: BaseException | None) -> events.Ended:
        """Record why work ended, which is None if it finished, and let go of the run."""
        if isinstance(cause, Stopped):
            cause = self._trouble or cause
        try:
            self.lock.require_held()
        except RunLostError as error:  # Whatever else went wrong followed from this.
            cause = error
            self.recorder.mute()
        ended = self._ending(cause)
        # On a full disk none of this can be written, and the caller must still learn the cause.
        with suppress(OSError), self._opened:
            self.recorder.emit(ended)
            if cause and ended.summary.status == "failed":
                with self.run.host_log.open("a") as log:
                    traceback.print_exception(cause, file=log)
        return ended

    def _has_unsaved_steps(self) -> bool:
        saved = self.recorder.view.saved.get("checkpoint")
        return self.recorder.view.step != (saved.step if saved else 0)

    def _save_by_the_clock(self) -> None:
        view, now = self.recorder.view, time.monotonic()
        has_news = view.step != self._save_asked_for and self._has_unsaved_steps()
        if has_news and not self.run.is_sweep and now - self._save_asked_at >= SAVE_SECONDS:
            self._save_asked_at, self._save_asked_for = now, view.step
            self.controls.request_save()

    def _sync(self) -> None:
        if time.monotonic() - self._synced_at >= _SYNC_SECONDS:
            self.recorder.sync()
            self._calls.sync()
            self._synced_at = time.monotonic()

    def _ending(self, cause: BaseException | None) -> events.Ended:
        status: events.Ending
        match cause:
            case None:
                status, reason, exit_code = "finished", None, 0
            case Stopped():
                status, reason, exit_code = "stopped", cause.reason, cause.exit_code
            case OverBudgetError():
                status, reason, exit_code = "budget", str(cause), 0
            case _:
                status, reason, exit_code = "failed", explain(cause), exit_code_of(cause)
                if is_out_of_room(cause):
                    reason += " Make room, and then resume."
        view = self.recorder.view
        results = results_of(view, view.scores.get("final")) | {"steps_per_second": view.pace.mean}
        summary = summary_of(self.run, view, status, reason).model_copy(update=results)
        return events.Ended(summary=summary, exit_code=exit_code)
