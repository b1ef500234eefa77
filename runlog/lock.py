"""Keeping a run to one host, and telling whether that host lives.

The kernel drops a file lock the moment its process dies, so on one machine the lock is exact.
Cluster file systems may keep locks to one machine or refuse them, so a host also writes a
heartbeat with its machine's name.
"""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from coachbox.runlog.atomic import write_atomically
from coachbox.runlog.directory import RunDirectory
from coachbox.runlog.errors import RunError, writing_to
from coachbox.runlog.events import Record

BEAT_SECONDS = 1.0
SILENCE_SECONDS = 15.0
"""How long a host that can only be heard, not seen, may be silent before it counts as dead."""
_PATIENCE_SECONDS = 1.0


class RunBusyError(RunError):
    """Another host has the run."""


class Heartbeat(Record):
    """A host's latest sign of life."""

    host: str
    pid: int
    time: float


class HostLock:
    """The right to write a run. A child process that inherits `descriptor` shares it."""

    def __init__(self, run: RunDirectory, descriptor: int) -> None:
        self.run = run
        self.descriptor = descriptor
        self._last_beat = -BEAT_SECONDS

    @classmethod
    def acquire(cls, run: RunDirectory) -> "HostLock":
        """Take the run, or raise `RunBusyError`."""
        with writing_to(run.path):
            _refuse_links(run)
            descriptor = os.open(run.lock, os.O_RDWR | os.O_CREAT, 0o644)
        try:
            # A viewer holds the lock for an instant when it looks, so one refusal proves nothing.
            give_up = time.monotonic() + _PATIENCE_SECONDS
            while (locked := _try_lock(descriptor, fcntl.LOCK_EX)) is False:
                if time.monotonic() > give_up:
                    raise _busy(run)
                time.sleep(0.02)
            _outwait_unseen_host(run, locks_work=bool(locked))
            lock = cls(run, descriptor)
            with writing_to(run.path):
                lock.beat()
        except BaseException:
            os.close(descriptor)
            raise
        return lock

    def beat(self) -> None:
        """Show that the host lives. Call it often; it writes once a second."""
        if time.monotonic() - self._last_beat >= BEAT_SECONDS:
            self._last_beat = time.monotonic()
            beat = Heartbeat(host=socket.gethostname(), pid=os.getpid(), time=time.time())
            write_atomically(self.run.heartbeat, beat.model_dump_json().encode(), durable=False)

    def release(self) -> None:
        """Let another host have the run."""
        try:
            self.run.heartbeat.unlink(missing_ok=True)
        finally:
            os.close(self.descriptor)


def has_host(run: RunDirectory) -> bool:
    """Whether a living host has the run, or a queue that will start one."""
    with hosts_kept_out(run) as alone:
        return not alone


@contextmanager
def hosts_kept_out(run: RunDirectory) -> Iterator[bool]:
    """Whether the run has no host, in which case none starts meanwhile. It writes nothing."""
    try:
        descriptor = os.open(run.lock, os.O_RDONLY)
    except OSError:
        descriptor = None
    if descriptor is None:
        yield True
        return
    try:
        locked = _try_lock(descriptor, fcntl.LOCK_SH)
        yield locked is not False and _unseen_host(run, locks_work=bool(locked)) is None
    finally:
        os.close(descriptor)


def locks_work_on(descriptor: int) -> bool:
    """Whether an open file's file system has locks."""
    return _try_lock(descriptor, fcntl.LOCK_EX) is not None


def _refuse_links(run: RunDirectory) -> None:
    """A host cuts, extends or empties these in place, and a link could lead to any file."""
    for path in (run.events, run.ledger, run.calls, run.host_log, run.commands, run.lock):
        if path.is_symlink():
            raise RunError(
                f"{path} is a link, and the run would change what it leads to. Put a copy in its "
                "place, or delete it."
            )


def _try_lock(descriptor: int, mode: int) -> bool | None:
    """Whether the lock was taken, or None where the file system has no locks."""
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True


def _read_heartbeat(run: RunDirectory) -> Heartbeat | None:
    try:
        return Heartbeat.model_validate_json(run.heartbeat.read_bytes())
    except (OSError, ValidationError):
        return None


def _unseen_host(run: RunDirectory, *, locks_work: bool) -> Heartbeat | None:
    """The recent heartbeat of a host whose lock would not show here."""
    beat = _read_heartbeat(run)
    if beat is None or (locks_work and beat.host == socket.gethostname()):
        return None
    return beat if abs(time.time() - beat.time) < SILENCE_SECONDS else None


def _outwait_unseen_host(run: RunDirectory, *, locks_work: bool) -> None:
    """Listen until it beats again or counts as dead: a requeued job may start within seconds."""
    first = latest = _unseen_host(run, locks_work=locks_work)
    while latest is not None:
        if latest != first:
            raise _busy(run)
        time.sleep(BEAT_SECONDS / 4)
        latest = _unseen_host(run, locks_work=locks_work)


def _busy(run: RunDirectory) -> RunBusyError:
    if os.path.lexists(run.queued):
        return RunBusyError(
            f"{run.name} is queued, and starts when its turn comes. To start it now, take it out "
            "with `coachbox stop`, and then resume it."
        )
    beat = _read_heartbeat(run)
    where = f" as process {beat.pid} on {beat.host}" if beat else ""
    return RunBusyError(
        f"{run.name} is already running{where}. Watch it with `coachbox attach`, or end it with "
        "`coachbox stop`."
    )
