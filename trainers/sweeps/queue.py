"""Several runs, so many at a time, each in a host process of its own.

The queue holds the lock of each run that waits, and passes it to that run's host. So a waiting run
is alive to every viewer, nothing else can start or remove it, and it is free if the queue dies.
"""

import resource
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from coachbox.configs import RunConfig
from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.records import events
from coachbox.runlog.steering.commands import Stop, waiting_commands
from coachbox.runlog.storage.lock import HostLock, RunLostError
from coachbox.trainers.errors import explain
from coachbox.trainers.host.controls import Controls
from coachbox.trainers.host.launch.serving import start_process, take_run
from coachbox.trainers.host.reporting.recorder import Recorder
from coachbox.trainers.host.reporting.summary import summary_of
from coachbox.trainers.host.signals import stop_on_signals

_TICK_SECONDS = 0.1
_SPARE_DESCRIPTORS = 64


@dataclass(eq=False)
class Job:
    """A run in a queue."""

    lock: HostLock
    config: RunConfig | None = None
    """Replaces the run's own when its turn comes."""
    outcome: Follower | None = None
    """The run as it left the queue. Someone may have resumed or removed it since."""


def make_room_for(count: int) -> None:
    """Let this process hold so many locks. macOS starts it with room for 256 files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count + _SPARE_DESCRIPTORS:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (count + _SPARE_DESCRIPTORS, hard))


def enqueue(run: RunDirectory, config: RunConfig | None = None) -> Job:
    """Take a run, which shows as queued from now on."""
    lock = take_run(run)
    try:
        run.queued.touch()
    except BaseException:
        lock.release()
        raise
    return Job(lock, config)


def withdraw(job: Job) -> None:
    """Undo `enqueue`."""
    try:
        job.lock.run.queued.unlink(missing_ok=True)
    finally:
        job.lock.release()


def work_through(
    jobs: Sequence[Job],
    at_once: int,
    deadline: float | None = None,
    controls: Controls | None = None,
) -> int:
    """Host the runs in order, and wait for all. Returns 0, or the exit code of a signal.

    Signals are passed on to those that run. After a stop, or the deadline, no other starts.
    """
    controls, passed_on = controls or Controls(), False
    waiting = list(jobs)
    running: dict[Job, subprocess.Popen[bytes]] = {}
    with stop_on_signals(controls):
        while waiting or running:
            if controls.stop and not passed_on:
                passed_on = True
                for host in running.values():
                    host.send_signal(signal.Signals(controls.stop[1] - 128))
            if controls.save_wanted:
                controls.save_wanted = False
                for host in running.values():
                    host.send_signal(signal.SIGUSR1)
            for job in [job for job, host in running.items() if host.poll() is not None]:
                del running[job]
                _note_outcome(job)
            for job in waiting:
                if why := _why_to_leave(job, controls, deadline):
                    _end_unstarted(job, "stopped", f"{why[0]}, before its turn", why[1])
                elif len(running) < at_once:
                    try:
                        running[job] = start_process({job.lock: job.config}, deadline)
                    except OSError as error:
                        _end_unstarted(job, "failed", f"Can't start a process: {explain(error)}", 2)
                else:
                    with suppress(OSError, RunLostError):  # These are for its host to report.
                        job.lock.beat()
            waiting = [job for job in waiting if job not in running and not job.outcome]
            time.sleep(_TICK_SECONDS)
    return controls.stop[1] if controls.stop else 0


def _why_to_leave(job: Job, controls: Controls, deadline: float | None) -> tuple[str, int] | None:
    """The reason and exit code with which a waiting job leaves the queue, if it should."""
    if controls.stop:
        return controls.stop
    if deadline is not None and time.time() >= deadline:
        return "--max-time is up", 0
    stops = (one for _, one in waiting_commands(job.lock.run) if isinstance(one, Stop))
    return next(((f"taken out of the queue by {stop.by}", 0) for stop in stops), None)


def _end_unstarted(job: Job, status: events.Ending, reason: str, exit_code: int) -> None:
    run = job.lock.run
    job.outcome = Follower(run)
    view = job.outcome.view
    ended = events.Ended(summary=summary_of(run, view, status, reason), exit_code=exit_code)
    job.outcome.view = replace(view, ended=ended)
    with suppress(OSError), closing(Recorder(run)) as recorder:
        for path, command in waiting_commands(run):
            if isinstance(command, Stop):
                recorder.emit(events.Acknowledged(command_id=command.id, command=command.kind))
                path.unlink(missing_ok=True)
        recorder.emit(ended)
    with suppress(OSError):
        withdraw(job)


def _note_outcome(job: Job) -> None:
    run = job.lock.run
    job.outcome = Follower(run)
    if run.queued.exists():  # Its host died without a word, so any ending is an earlier host's.
        job.outcome.view = replace(job.outcome.view, ended=None)
        with suppress(OSError):
            run.queued.unlink()
