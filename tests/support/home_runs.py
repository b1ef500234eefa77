"""Runs whose hosts a test plays by hand, and the app on their folder."""

import asyncio
import os
from pathlib import Path

from coachbox.runlog import RunDirectory
from coachbox.runlog.records import events
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.lock import HostLock
from coachbox.runlog.storage.spending import OverBudgetError
from coachbox.trainers.host.controls import Controls
from coachbox.trainers.host.host import Host
from coachbox.tui import CoachboxApp
from support.screen import Screen


class Played:
    """A live run in ./runs, until the test ends it."""

    def __init__(self, name, curve=(1, 2), score=None, cost=None, trainer="ppo", **config):
        self.run = RunDirectory.create(Path("runs"), name, trainer, config, {})
        self._lock = HostLock.acquire(self.run)
        self.host = Host(self._lock, Controls())
        self.emit = self.host.context.emit
        models = () if cost is None else ("gpt-4o",)
        self.emit(events.Planned(total_steps=10, charts=("return",), models=models))
        self.emit(events.Status(state="running"))
        for step, value in enumerate(curve, 1):
            self.emit(events.Metrics(step=step, values={"return": value}))
        if score is not None:
            measure = {"step": len(curve), "std": 0, "count": 1, "backend": ""}
            self.emit(events.Evaluated(role="periodic", score=score, **measure))
        if cost is not None:
            self.spend(cost)

    def spend(self, cost):
        self.emit(events.Spent(total=events.Usage(llm_calls=3, cost_usd=cost)))

    def end(self, cause=None):
        self.host.end(cause)
        return self

    def run_out(self):
        return self.end(OverBudgetError("the budget is spent"))

    def die(self):
        """As a killed process does: the lock goes, and nothing is written."""
        os.close(self._lock.descriptor)
        return self

    @property
    def waiting(self):
        return [command.kind for _, command in commands.waiting_commands(self.run)]


def at_home(script, services=None, size=(80, 24), readonly=False, folder="runs"):
    """Open the app on the list of runs, and hand its screen to an async script."""

    async def session():
        app = CoachboxApp(None, services, readonly=readonly, runs_dir=Path(folder))
        async with app.run_test(size=size, notifications=True) as pilot:
            await script(Screen(pilot))

    asyncio.run(session())
