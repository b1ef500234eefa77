"""Changing the config of a run that has no host, for its next one."""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from coachbox.runlog.errors import RunError, writing_to
from coachbox.runlog.reading.follow import Follower
from coachbox.runlog.records.events import Log
from coachbox.runlog.storage.directory import RunDirectory
from coachbox.runlog.storage.journal import Journal
from coachbox.runlog.storage.lock import HostLock


def replace_config(
    run: RunDirectory, seen: dict[str, Any], config: dict[str, Any], lines: Sequence[str]
) -> None:
    """Replace the stored config that was `seen`, and add these lines to the run's log.

    Raises `RunError` if a host has the run, or if someone else has changed it since.
    """
    lock = HostLock.acquire(run)
    try:
        if run.read_config() != seen:
            raise RunError(f"Someone has changed {run.name} meanwhile. Look again.")
        with writing_to(run.path), closing(Journal(run.events, synced=True)) as journal:
            last = Follower(run).view.seq
            run.write_config(config)
            for seq, line in enumerate(lines, start=last + 1):
                journal.append(Log(seq=seq, time=time.time(), message=line).model_dump_json())
    finally:
        lock.release()
