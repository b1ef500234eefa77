"""Changing the budget, and asking for a score, while a call is in flight."""

import threading
from pathlib import Path

import pytest

from coachbox.runlog import Follower, RunError
from coachbox.runlog.steering import commands
from coachbox.runlog.steering.delivery import deliver
from coachbox.runlog.storage.directory import is_run


@pytest.fixture
def held(shell, script, config_file, until):
    """Start a run, and return once the server is holding its first calls."""
    server, release, arrived = script.server, threading.Event(), threading.Event()
    reply = server.reply

    def hold(body):
        arrived.set()
        release.wait(180)
        return reply(body)

    def start(**changes):
        server.reply = hold
        host = shell.start("train", config_file(**changes), "--run-name", "r", "--json")
        until(lambda: arrived.is_set() and is_run(Path("runs/r")))
        return shell.open("r"), host, release.set

    yield start
    release.set()


@pytest.mark.parametrize(("first", "then", "status"), [(0.05, 1, "finished"), (1, 0.05, "budget")])
def test_the_budget_in_force_is_the_last_one_given(
    shell, script, held, events_of, first, then, status
):
    run, host, release = held(budget_usd=first, num_iterations=8, patience=None)
    shell.run("set", "r", f"budget_usd={then}")
    release()
    assert (host.wait(), host.summary()["status"]) == (0, status)
    assert (script.server.input_tokens + 4 * script.server.output_tokens) / 1e6 <= then
    assert Follower(run).view.plan.budget_usd == then
    assert not events_of(run, "rewound")


def test_a_paused_run_is_scored_but_never_at_the_price_of_its_budget(held, until):
    run, _, release = held(agent_type="llm", budget_usd=5)
    deliver(run, commands.Pause())
    release()
    until(lambda: Follower(run).state == "paused")
    used = until(lambda: Follower(run).view.usage)
    deliver(run, commands.Change(values={"budget_usd": used.cost_usd}))
    with pytest.raises(RunError, match="half of what is left"):
        deliver(run, commands.Evaluate())
    deliver(run, commands.Change(values={"budget_usd": 5}))
    deliver(run, commands.Evaluate())
    follower = Follower(run)
    assert (follower.state, follower.view.scores["periodic"].count) == ("paused", 3)
