"""Changing the config of a run that has no host, for its next one."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from coachbox.runlog.directory import RunDirectory
from coachbox.runlog.errors import RunError
from coachbox.runlog.events import Log
from coachbox.runlog.follow import Follower
from coachbox.runlog.journal import Journal
from coachbox.runlog.lock import HostLock


@dataclass(frozen=True)
class Amendment:
    """The right to change a run, while no host can start on it."""

    run: RunDirectory

    def store(self, config: dict[str, Any], lines: Sequence[str]) -> None:
        """Replace the config, and add these lines to the run's log."""
        with closing(Journal(self.run.events, synced=True)) as journal:
            last = Follower(self.run).view.seq
            self.run.write_config(config)
            for seq, line in enumerate(lines, start=last + 1):
                journal.append(Log(seq=seq, time=time.time(), message=line).model_dump_json())


@contextmanager
def amending(run: RunDirectory) -> Iterator[Amendment]:
    """Hold the run's lock for the block. Raises `RunError` if a host has it."""
    lock = HostLock.acquire(run)
    try:
        yield Amendment(run)
    except OSError as error:
        raise RunError(f"Can't write to {run.path}: {error.strerror}.") from error
    finally:
        lock.release()
