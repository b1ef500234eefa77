"""Sending a command, and waiting until the run's host has carried it out."""

import time
import warnings
from collections.abc import Callable, Iterator

from coachbox.runlog import Follower, RunDirectory, RunError
from coachbox.runlog.errors import Warn
from coachbox.runlog.records import events
from coachbox.runlog.steering import commands

_POLL_SECONDS = 0.05
_QUIET_SECONDS = 3.0


def deliver(
    run: RunDirectory, command: commands.Command, warn: Warn = warnings.warn
) -> list[events.Event]:
    """Send a command, wait for the host to carry it out, and return the events meanwhile.

    A refusal is a `RunError`.
    """
    follower = Follower(run)
    heard: list[events.Event] = []
    commands.send(run, command)
    for _ in _ticks(follower, warn):
        for event in follower.new_events():
            if isinstance(event, events.Acknowledged) and event.command_id == command.id:
                if event.refusal:
                    raise RunError(f"{run.name} refused to {command.kind}: {event.refusal}")
                return heard
            heard.append(event)
    raise RunError(f"{run.name} ended before it could {command.kind}. Try again.")


def wait_until(follower: Follower, reached: Callable[[], bool], warn: Warn) -> None:
    """Wait until something is reached, or the host is gone."""
    for _ in _ticks(follower, warn):
        follower.catch_up()
        if reached():
            return


def _ticks(follower: Follower, warn: Warn) -> Iterator[None]:
    """Poll for as long as the run has a host, and explain a long wait once."""
    explain_at: float | None = time.monotonic() + _QUIET_SECONDS
    while follower.alive:
        if explain_at is not None and time.monotonic() > explain_at:
            explain_at = None
            doing = "queued" if follower.state == "queued" else follower.view.detail or "in a step"
            warn(f"Waiting: {follower.run.name} is {doing}. The request stands if you leave.")
        time.sleep(_POLL_SECONDS)
        yield
