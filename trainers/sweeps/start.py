"""Making a sweep's runs, and putting them in the queue."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from coachbox.runlog import RunDirectory, RunError
from coachbox.runlog.storage.removal import remove_run
from coachbox.trainers.host.launch.serving import create_run
from coachbox.trainers.sweeps import queue
from coachbox.trainers.sweeps.plan import PlannedRun


def enqueue_all(
    entries: Sequence[PlannedRun], folder: Path
) -> tuple[list[RunDirectory], list[queue.Job]]:
    """Every run, and a job for each that has work left. On an error nothing has changed."""
    queue.make_room_for(len(entries))
    runs, jobs = [], []
    with ExitStack() as undo:
        for entry in entries:
            run = entry.run
            if run is None:
                run = create_run(entry.config, folder, entry.name, entry.inputs)
                undo.callback(_discard, run)
            runs.append(run)
            if not entry.finished:
                jobs.append(queue.enqueue(run, entry.config if entry.run else None))
                undo.callback(queue.withdraw, jobs[-1])
                runs[-1] = jobs[-1].lock.run  # This one follows a rename.
            for job in jobs:
                job.lock.beat()
        undo.pop_all()
    return runs, jobs


def _discard(run: RunDirectory) -> None:
    with suppress(RunError):
        remove_run(run)
