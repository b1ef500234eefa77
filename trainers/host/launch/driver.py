"""Hosting a trainer for a Python caller, who expects exceptions and not exit codes."""

from pathlib import Path

from coachbox.configs import RunConfig
from coachbox.runlog.records.events import Summary
from coachbox.runlog.storage.directory import RunDirectory, runs_folder
from coachbox.trainers.errors import FAILURES
from coachbox.trainers.host.launch.serving import create_run, drop_if_unstarted, serve, take_run
from coachbox.trainers.registry import TrainerFactory


class Driver:
    """Makes a run at the first `drive`, and continues it at each later one."""

    def __init__(self, create: TrainerFactory, runs_dir: Path | str | None) -> None:
        self.run: RunDirectory | None = None
        self._create = create
        self._runs_dir = runs_dir

    def drive(self, config: RunConfig) -> Summary:
        """Train until the run ends. A failure or a signal is raised once the run is saved."""
        self.run = self.run or create_run(config, runs_folder(self._runs_dir))
        lock = take_run(self.run)
        ended = serve(lock, config, create=self._create)
        self.run = None if drop_if_unstarted(lock.run) else lock.run
        if ended.exit_code in FAILURES:
            raise FAILURES[ended.exit_code](ended.summary.reason)
        if ended.exit_code:
            raise KeyboardInterrupt if ended.exit_code == 130 else SystemExit(ended.exit_code)
        return ended.summary
