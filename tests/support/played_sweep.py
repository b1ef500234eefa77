"""A sweep's files, written by hand with curves and scores that a test chooses."""

import itertools
import time
from pathlib import Path
from unittest import mock

from coachbox.runlog import RunDirectory
from coachbox.runlog.records import events
from coachbox.runlog.storage.directory import SWEEP
from coachbox.runlog.storage.lock import HostLock
from coachbox.runlog.storage.sweeps import Membership
from coachbox.trainers.host.controls import Controls
from coachbox.trainers.host.host import Host


def played_sweep(name="s"):
    sweep = RunDirectory.create(Path("runs"), name, SWEEP, {"seeds": []}, {})
    Host(HostLock.acquire(sweep), Controls()).end(None)
    return sweep


def played_member(settings, seed, curve, sweep="s", trial=None, cost=None, ending=None, name=None):
    """A run whose score is the end of its curve, which has a point every 100 steps."""
    member = Membership(name=sweep, id=_id_of(sweep), settings=settings, trial=trial)
    name = name or "-".join([sweep, *map(str, settings.values()), f"seed{seed}"])
    config = {"env_id": "toy", "seed": seed, **settings}
    run = RunDirectory.create(Path("runs"), name, "ppo", config, {"sweep": member.model_dump()})
    host = Host(HostLock.acquire(run), Controls())
    # Events come at an even pace, so that the seeds' times overlap however busy the machine is.
    clock = mock.Mock(wraps=time, time=itertools.count(time.time(), 0.001).__next__)
    with mock.patch("coachbox.trainers.host.reporting.recorder.time", clock):
        emit = host.context.emit
        emit(events.Planned(total_steps=100 * len(curve), charts=("charts/return",)))
        emit(events.Status(state="running"))
        for number, value in enumerate(curve, 1):
            if cost:
                emit(events.Spent(total=events.Usage(llm_calls=number, cost_usd=cost * number)))
            emit(events.Metrics(step=100 * number, values={"charts/return": value}))
        if ending is None:
            measure = {"step": 100 * len(curve), "std": 0, "count": 1, "backend": "toy"}
            emit(events.Evaluated(role="final", score=curve[-1], **measure))
        host.end(ending)
    return run


def _id_of(sweep):
    path = Path("runs", sweep)
    return RunDirectory.open(path).manifest.id if path.exists() else "gone"
