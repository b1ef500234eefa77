"""Runs that released versions have made must open whole. `store.py` tells how to add a format."""

import json
import shutil
from pathlib import Path

import pytest

from coachbox.runlog import Follower
from coachbox.runlog.storage.directory import FORMAT_VERSION
from coachbox.runlog.storage.lock import Heartbeat
from support.run_facts import facts_of

HERE = Path(__file__).parent
FORMATS = [HERE / f"format-{version}" for version in range(1, FORMAT_VERSION + 1)]
NAMES = ["ppo", "textgrad", "evolution", "search", "chain", "distill"]

pytestmark = pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)


def recorded(stored, name):
    return json.loads((stored / "facts.json").read_text())[name]


def only(found, expected):
    """What was found, without the keys and files that a later version has added."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: only(found[key], expected[key]) for key in expected if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(only, found, expected))
    return found


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_run_says_all_that_it_said(workspace, stored, name):
    workspace.copy(name, stored)
    found = facts_of(name, lambda *arguments: workspace.run(*arguments, "--json").lines)
    expected = recorded(stored, name)
    assert only(found, expected) == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_stored_run_goes_on_from_where_it_was_on_another_machine(
    workspace, stored, name, events_of
):
    run, before = workspace.copy(name, stored), recorded(stored, name)
    run.heartbeat.write_text(Heartbeat(host="another-machine", pid=1, time=0).model_dump_json())
    ledger = run.ledger.read_bytes()

    summary = workspace.finishes(run)
    assert summary["run_dir"] == str(Path("runs", name).absolute())
    assert events_of(run, "rewound")[-1].step == before["listed"]["steps"]
    assert run.ledger.read_bytes().startswith(ledger)
    assert summary.get("llm_calls", 0) == before["spending"]["llm_calls"] + workspace.model.calls
    if team := Follower(run).new_team():
        texts = [text for text, *_ in before["policies"]]
        assert [version.text for version in team.versions][: len(texts)] == texts


def test_a_stored_episode_plays_to_the_same_end(workspace, stored):
    [record] = Path(shutil.copytree(stored / "episodes", "episodes")).iterdir()
    end, expected = (
        workspace.run("replay", record, "--json").lines[-1],
        json.loads(record.read_text()),
    )
    assert (end["return"], end["length"]) == (expected["return"], expected["length"])
