"""Runs and checkpoints from a version of coachbox that is yet to come."""

import json
import zipfile

import pytest

from coachbox.runlog.storage.checkpoints import list_checkpoints
from coachbox.runlog.storage.directory import FORMAT_VERSION
from support.home_runs import at_home

LATER = json.dumps({"format_version": FORMAT_VERSION + 1, "all else": "has changed"})


@pytest.fixture
def later(workspace):
    run = workspace.copy("ppo")
    run.manifest_file.write_text(LATER)
    return run


def assert_refused(workspace, run, command):
    before = workspace.files(run.path.parent)
    assert "Upgrade coachbox" in workspace.run(*command.split(), expect=1).error
    assert workspace.files(run.path.parent) == before


@pytest.mark.parametrize(
    "command",
    [
        *(f"{verb} ppo" for verb in ("attach", "pause", "resume", "stop", "save", "score", "rate")),
        *(f"{verb} ppo" for verb in ("eval", "distill", "export", "compare")),
        "set ppo learning_rate=1",
        "rm ppo --yes",
        "battle ppo random",
        "play --env cartpole --mode agent --agent ppo",
        "train cartpole-ppo --run-name ppo --resume-if-exists",
        "train cartpole-ppo --set checkpoint=ppo",
        "train cartpole-ppo --set init_from=ppo",
        "train cartpole-textgrad --model mock --set init_from=ppo",
        "train chain-textgrad --model mock --set init_from=ppo",
    ],
)
def test_a_later_run_is_refused_and_left_as_it_is(workspace, later, command):
    assert_refused(workspace, later, command)


@pytest.mark.parametrize(
    "command",
    [
        "resume ppo --total-timesteps 1024",
        *(f"{verb} ppo" for verb in ("eval", "distill", "export")),
        "eval {path}",
        "train cartpole-ppo --set checkpoint={path}",
    ],
)
def test_a_later_checkpoint_is_refused_and_not_taken_for_damage(workspace, command):
    run = workspace.copy("ppo")
    path = list_checkpoints(run.checkpoints)[0]
    with zipfile.ZipFile(path, "w") as members:
        members.writestr("header.json", LATER)
    assert_refused(workspace, run, command.format(path=path))


@pytest.mark.usefixtures("later")
def test_the_lists_name_a_later_run_and_show_the_others(workspace):
    workspace.copy("search")
    done = workspace.run("runs", "--json")
    assert [row["name"] for row in done.lines] == ["search"]
    assert "Skipped ppo" in done.err
    assert "Upgrade coachbox" in done.err

    async def script(screen):
        await screen.shows("search", "ppo")
        await screen.press("end", "enter")
        await screen.shows("Upgrade")

    at_home(script, size=(200, 50))
