"""An endpoint that goes away in the middle of a run, and comes back at the same address."""

import threading

import pytest

from coachbox.runlog import Follower
from coachbox.runlog.ledger import Settled, read_ledger

NAMES = ["textgrad", "evolution", "chain"]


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


@pytest.mark.parametrize("name", NAMES)
def test_a_short_outage_is_waited_out(desktop, name, until):
    run, model = desktop.copy(name), desktop.model
    before = Follower(run).view.usage
    leave_after_a_reply(model)

    def come_back():
        until(lambda: b"can't be reached" in run.events.read_bytes())
        model.come_back()

    threading.Thread(target=come_back, daemon=True).start()
    done = desktop.resume(run, "--set=llm_config.retry_wait=0.05", "--set=llm_config.max_retries=9")
    assert done.lines[-1]["status"] == "finished"
    assert "Trying again" in done.out
    assert_each_call_counts_once(run, before, model)


@pytest.mark.parametrize("name", NAMES)
def test_a_long_outage_saves_and_ends_the_run_and_it_resumes(desktop, name):
    run, model = desktop.copy(name), desktop.model
    before = Follower(run).view.usage
    leave_after_a_reply(model)
    # A call beside the first could fail before any reply, and that has an exit code of its own.
    said = desktop.resume(run, "--set=max_concurrency=1", expect=3).err
    assert f"{model.url} can't be reached" in said
    assert "Check that the server is running" in said
    model.come_back()
    desktop.finishes(run)
    assert_each_call_counts_once(run, before, model)
