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


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chain", "evolution"])
def test_a_torn_last_event_is_all_that_is_lost(workspace, name, events_of):
    run = workspace.copy(name)
    before = events_of(run)
    tear(run.events)
    assert workspace.run("runs", "--json").lines[0]["status"] == "dead"
    workspace.finishes(run)
    events = events_of(run)
    assert events[: len(before) - 1] == before[:-1]
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    assert len(events) == run.events.read_bytes().count(b"\n")


def test_a_call_whose_settlement_is_torn_counts_once_at_its_worst_case(workspace):
    run = workspace.copy("chain")
    before = Follower(run).view.usage
    tear(run.ledger)
    summary = workspace.finishes(run)
    assert summary["llm_calls"] == before.llm_calls + workspace.model.calls
    assert summary["estimated_calls"] == 1


def test_the_next_rating_does_not_pass_for_one_that_the_ledger_has_lost(workspace):
    run = workspace.copy("evolution")
    tear(run.ledger, b'"kind":"answer"')
    [(_, held)] = commands.waiting_commands(run)
    workspace.finishes(run)
    entries = read_ledger(run.ledger)
    assert [one.id for one in entries if isinstance(one, Answer)].count(held.id) == 1
    assert held.ask_id in {one.ask_id for one in standing_ratings(entries)}
    assert f'["{held.ask_id}",'.encode() in workspace.last_state(run)


@pytest.mark.slow
def test_the_next_edit_does_not_pass_for_one_that_the_ledger_has_lost(workspace):
    run = workspace.copy("chain")
    tear(run.ledger, b'"kind":"edit"')
    commands.send(run, Critique(agents=["solver"], text="Mind the carry.").as_command())
    kept = {}

    def reply(body):
        kept.update(kept or workspace.files(run.path))
        return workspace.model.billed_reply(body)

    workspace.model.reply = reply
    workspace.finishes(run)
    workspace.put_back(run.path, kept)  # As a kill in the first call would have left it.
    workspace.model.requests.clear()
    workspace.finishes(run)
    assert "Mind the carry." in str(workspace.model.requests)


def test_a_damaged_ledger_line_is_named_and_nothing_is_touched(workspace):
    run = workspace.copy("evolution")
    first, _, *rest = run.ledger.read_bytes().splitlines(keepends=True)
    run.ledger.write_bytes(b"".join([first, b"\0\0\0\n", *rest]))
    before = workspace.files(run.path)
    assert (
        "ledger.jsonl, line 2, is damaged" in workspace.run(*workspace.further(run), expect=1).error
    )
    assert workspace.files(run.path) == before
