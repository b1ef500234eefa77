"""Journals whose last line a power cut, or a copy made in mid-write, has left unfinished."""

import pytest

from coachbox.runlog import Follower
from coachbox.runlog.records.ratings import standing_ratings
from coachbox.runlog.records.team import Critique
from coachbox.runlog.steering import commands
from coachbox.runlog.steering.commands import Answer
from coachbox.runlog.storage.ledger import read_ledger


def tear(path, words=b""):
    """End the file within the last line that has these words."""
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(words) - 3])


@pytest.mark.parametrize("name", ["chain", "evolution"])
def test_a_torn_last_event_is_all_that_is_lost(desktop, name, events_of):
    run = desktop.copy(name)
    before = events_of(run)
    tear(run.events)
    assert desktop.run("runs", "--json").lines[0]["status"] == "dead"
    desktop.finishes(run)
    events = events_of(run)
    assert events[: len(before) - 1] == before[:-1]
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    assert len(events) == run.events.read_bytes().count(b"\n")


def test_a_call_whose_settlement_is_torn_counts_once_at_its_worst_case(desktop):
    run = desktop.copy("chain")
    before = Follower(run).view.usage
    tear(run.ledger)
    summary = desktop.finishes(run)
    assert summary["llm_calls"] == before.llm_calls + desktop.model.calls
    assert summary["estimated_calls"] == 1


def test_the_next_rating_does_not_pass_for_one_that_the_ledger_has_lost(desktop):
    run = desktop.copy("evolution")
    tear(run.ledger, b'"kind":"answer"')
    [(_, held)] = commands.waiting_commands(run)
    desktop.finishes(run)
    entries = read_ledger(run.ledger)
    assert [one.id for one in entries if isinstance(one, Answer)].count(held.id) == 1
    assert held.ask_id in {one.ask_id for one in standing_ratings(entries)}
    assert f'["{held.ask_id}",'.encode() in desktop.last_state(run)


def test_the_next_edit_does_not_pass_for_one_that_the_ledger_has_lost(desktop):
    run = desktop.copy("chain")
    tear(run.ledger, b'"kind":"edit"')
    commands.send(run, Critique(agents=["solver"], text="Mind the carry.").as_command())
    kept = {}

    def reply(body):
        kept.update(kept or desktop.files(run.path))
        return desktop.model.billed_reply(body)

    desktop.model.reply = reply
    desktop.finishes(run)
    desktop.put_back(run.path, kept)  # As a kill in the first call would have left it.
    desktop.model.requests.clear()
    desktop.finishes(run)
    assert "Mind the carry." in str(desktop.model.requests)


def test_a_damaged_ledger_line_is_named_and_nothing_is_touched(desktop):
    run = desktop.copy("evolution")
    first, _, *rest = run.ledger.read_bytes().splitlines(keepends=True)
    run.ledger.write_bytes(b"".join([first, b"\0\0\0\n", *rest]))
    before = desktop.files(run.path)
    assert "ledger.jsonl, line 2, is damaged" in desktop.run(*desktop.further(run), expect=1).error
    assert desktop.files(run.path) == before
