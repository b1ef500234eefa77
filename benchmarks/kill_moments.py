"""Killing a host at a seeded random moment, and telling where that met it."""

import subprocess
import time
from collections.abc import Callable
from random import Random
from typing import Literal

from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.records import events
from coachbox.runlog.storage.ledger import Reserved, Settled, read_ledger

Aim = Literal["start", "work", "end"]

_POLL_SECONDS = 0.001
_PATIENCE_SECONDS = 600


def unsettled(run: RunDirectory) -> list[Reserved]:
    """The calls whose hosts died before they could record the reply."""
    entries = read_ledger(run.ledger)
    settled = {entry.id for entry in entries if isinstance(entry, Settled)}
    return [entry for entry in entries if isinstance(entry, Reserved) and entry.id not in settled]


def kill(
    host: subprocess.Popen[bytes],
    follower: Follower,
    aim: Aim,
    most_events: int,
    dice: Random,
    look: Callable[[], None],
) -> str | None:
    """Say what the host was doing, or None if it had ended. `look` is called all the while.

    Moments are counted in events, so that a slow machine does not move them all into start-up.
    `follower` must not have read any of this host's.
    """
    lost_before, give_up = len(unsettled(follower.run)), time.monotonic() + _PATIENCE_SECONDS
    more, delay = dice.randrange(most_events), dice.uniform(0, 0.01)
    if aim != "work":
        more, delay = 0, delay * (100 if aim == "start" else 1)
    reached = False
    while host.poll() is None and time.monotonic() < give_up and not (reached and more <= 0):
        for event in follower.new_events():
            more -= reached
            reached = reached or _reaches(aim, event, follower)
        look()
        time.sleep(_POLL_SECONDS)
    time.sleep(delay)
    host.kill()
    host.wait()
    follower.catch_up()
    look()
    if follower.view.ended or not reached:
        return None
    return _doing(follower) + ", in a call" * (len(unsettled(follower.run)) > lost_before)


def _reaches(aim: Aim, event: events.Event, follower: Follower) -> bool:
    if aim == "start":
        return isinstance(event, events.Started)
    if aim == "work":
        return isinstance(event, events.Status) and event.state == "running"
    view = follower.view
    return isinstance(event, events.Saved) and event.step == view.plan.total_steps


def _doing(follower: Follower) -> str:
    view = follower.view
    if view.state == "starting":
        return "starting"
    if view.step == view.plan.total_steps:
        return "finishing"
    return "waiting" if view.state == "waiting" else view.detail or "training"
