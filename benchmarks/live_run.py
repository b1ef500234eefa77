"""Headless PPO, flat out and without end, for the TUI's benchmarks to watch."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.records.events import Metrics
from coachbox.runlog.steering import commands
from common import COACHBOX, environment

NAME = "live"
TRAIN = ("train", "pistonball-ppo", "--run-name", NAME, "--device", "cpu")
TRAIN += ("--total-timesteps", "1e10", "--set", "eval_interval=1000000")


class LiveRun:
    def __init__(self, folder: Path) -> None:
        self.process = subprocess.Popen(
            [COACHBOX, *TRAIN, "--no-tui"], env=environment(folder), stdout=subprocess.DEVNULL
        )
        while not (folder / "runs" / NAME).exists():
            self._wait()
        self.follower = Follower(RunDirectory.open(folder / "runs" / NAME))
        while self.follower.view.step < 500_000:  # By then it has learnt, and its pace is even.
            self._wait()
            self.follower.catch_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def pace_during(self, activity: Callable[[], object]) -> float:
        """Steps a second, by the run's own reports. 0 if it made none."""
        self.follower.catch_up()
        activity()
        reports = [event for event in self.follower.new_events() if isinstance(event, Metrics)]
        if len(reports) < 2:
            return 0
        return (reports[-1].step - reports[0].step) / (reports[-1].time - reports[0].time)

    def send(self, command: commands.Command) -> None:
        commands.send(self.follower.run, command)

    def _wait(self) -> None:
        assert self.process.poll() is None, "the run has ended"
        time.sleep(0.2)
