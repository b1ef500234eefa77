"""Runs that were copied in part, or whose files are links to others."""

import shutil
from pathlib import Path

import pytest

from coachbox.trainers.host.launch.serving import take_run


@pytest.mark.parametrize(
    "name", ["events.jsonl", "ledger.jsonl", "calls.jsonl", "host.log", "host.lock", "commands"]
)
def test_nothing_is_written_or_deleted_through_a_link(workspace, name):
    run = workspace.copy("evolution")
    mine = Path("mine").absolute()
    mine.mkdir()
    (mine / "notes.json").write_text("with no newline")
    shutil.rmtree(run.path / name, ignore_errors=True)
    (run.path / name).unlink(missing_ok=True)
    (run.path / name).symlink_to(mine if name == "commands" else mine / "notes.json")
    for command in (
        [*workspace.further(run), "--max-time", "1s"],
        ["set", run.name, "budget_usd=9", "--yes"],
    ):
        assert f"{name} is a link" in workspace.run(*command, expect=1).error
    assert workspace.files(mine) == {mine / "notes.json": b"with no newline"}


def test_a_missing_ledger_does_not_pass_for_nothing_spent(workspace):
    run = workspace.copy("chain")
    run.ledger.unlink()
    before = workspace.files(run.path)
    assert "ledger.jsonl is missing" in workspace.run(*workspace.further(run), expect=1).error
    assert workspace.files(run.path) == before
    run.ledger.touch()
    take_run(run).release()


def test_a_run_without_its_checkpoints_says_that_it_starts_again(workspace):
    run = workspace.copy("evolution")
    shutil.rmtree(run.checkpoints)
    workspace.run(*workspace.further(run), "--max-time", "1s")
    assert b"is missing, so training starts from the beginning" in run.events.read_bytes()
