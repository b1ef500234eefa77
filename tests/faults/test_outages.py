"""An endpoint that goes away in the middle of a run, and comes back at the same address."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.checkpoints import last_whole_checkpoint
from coachbox.runlog.storage.ledger import Settled, read_ledger

pytestmark = pytest.mark.slow

NAMES = ["textgrad", "evolution", "chain"]


@pytest.fixture(autouse=True)
def _no_model_has_answered(monkeypatch):
    """An earlier test's server may have had this one's port."""
    monkeypatch.setattr("coachbox.llm.client._answered", set())


def leave_after_a_reply(model):
    def reply(body):
        model.reply = model.billed_reply
        model.go_away()
        return model.billed_reply(body)

    model.reply = reply


def assert_each_call_counts_once(run, before, model):
    settled = [one for one in read_ledger(run.ledger) if isinstance(one, Settled) and one.reply]
    assert len({one.reply.key for one in settled}) == len(settled)
    bills = [(one.actual.input_tokens, one.actual.output_tokens) for one in settled]
    assert sorted(bills[before.llm_calls :]) == sorted(model.bills)
    assert Follower(run).view.usage.llm_calls >= len(settled)


def is_waiting(run):
    view = Follower(run).view
    return view.state == "waiting" and view.detail.startswith("for scripted")


def has_saved_every_step(run):
    checkpoint, _ = last_whole_checkpoint(run.checkpoints)
    return Follower(run).view.step == (checkpoint.header.step if checkpoint else 0)


@contextmanager
def meanwhile(work):
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        yield
        working.result()


@pytest.mark.parametrize("name", NAMES)
def test_an_outage_is_waited_out_in_plain_view(workspace, name, until):
    run, model = workspace.copy(name), workspace.model
    before = Follower(run).view.usage
    leave_after_a_reply(model)

    def come_back():
        try:
            until(lambda: is_waiting(run))
        finally:
            model.come_back()

    with meanwhile(come_back):
        workspace.finishes(run)
    assert_each_call_counts_once(run, before, model)


@pytest.mark.parametrize("name", ["textgrad", "chain"])
def test_a_run_that_waited_has_the_result_of_an_unbroken_one(workspace, name, until):
    model, busy = workspace.model, workspace.model.Fault(503, "Overloaded")
    model.reply = model.steady_reply
    unbroken = workspace.start(name).lines[-1]
    team = Follower(RunDirectory.open(Path("runs", name))).new_team()
    shutil.rmtree("runs")
    model.script = [None] * (model.calls // 2) + [busy] * 10**5

    def come_back():
        try:
            until(lambda: not model.script or model.script[0] is busy)
            run = RunDirectory.open(Path("runs", name))
            until(lambda: is_waiting(run) and has_saved_every_step(run))
        finally:
            model.script = []

    with meanwhile(come_back):
        waited = workspace.start(name).lines[-1]
    same = ("status", "steps", "score", "baseline_score", "llm_calls", "input_tokens")
    assert [waited[key] for key in same] == [unbroken[key] for key in same]
    assert Follower(RunDirectory.open(Path("runs", name))).new_team() == team


def test_a_resumed_run_waits_for_a_server_that_is_still_down_and_can_be_stopped(workspace, until):
    run = workspace.copy("chain")
    workspace.model.go_away()

    def stop():
        try:
            until(lambda: is_waiting(run))
        finally:
            commands.send(run, commands.Stop())

    with meanwhile(stop):
        assert workspace.resume(run).lines[-1]["status"] == "stopped"


def test_a_new_run_does_not_wait_for_a_server_that_never_answered(workspace):
    workspace.model.go_away()
    assert "Check that the server is running" in workspace.start("chain", expect=2).err


@pytest.mark.parametrize("name", NAMES)
def test_an_outage_past_its_limit_saves_and_ends_the_run_and_it_resumes(workspace, name):
    run, model = workspace.copy(name), workspace.model
    before = Follower(run).view.usage
    leave_after_a_reply(model)
    said = workspace.resume(run, "--set=max_concurrency=1", "--set=max_outage=0.2s", expect=3).err
    assert f"{model.url} can't be reached" in said
    assert "max_outage (0.2 s) has passed" in said
    model.come_back()
    workspace.finishes(run)
    assert_each_call_counts_once(run, before, model)
