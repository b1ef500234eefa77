"""Runs and checkpoints from a version of coachbox that is yet to come."""

import json
import runpy
import zipfile
from pathlib import Path

import pytest

from coachbox.runlog.storage.checkpoints import list_checkpoints
from coachbox.runlog.storage.directory import FORMAT_VERSION

LATER = json.dumps({"format_version": FORMAT_VERSION + 1, "all else": "has changed"})


@pytest.fixture
def later(desktop):
    run = desktop.copy("ppo")
    run.manifest_file.write_text(LATER)
    return run


def assert_refused(desktop, run, command):
    before = desktop.files(run.path.parent)
    assert "Upgrade coachbox" in desktop.run(*command.split(), expect=1).error
    assert desktop.files(run.path.parent) == before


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
def test_a_later_run_is_refused_and_left_as_it_is(desktop, later, command):
    assert_refused(desktop, later, command)


@pytest.mark.parametrize(
    "command",
    [
        "resume ppo --total-timesteps 1024",
        *(f"{verb} ppo" for verb in ("eval", "distill", "export")),
        "eval {path}",
        "train cartpole-ppo --set checkpoint={path}",
    ],
)
def test_a_later_checkpoint_is_refused_and_not_taken_for_damage(desktop, command):
    run = desktop.copy("ppo")
    path = list_checkpoints(run.checkpoints)[0]
    with zipfile.ZipFile(path, "w") as members:
        members.writestr("header.json", LATER)
    assert_refused(desktop, run, command.format(path=path))


@pytest.mark.usefixtures("later")
def test_the_lists_name_a_later_run_and_show_the_others(desktop):
    desktop.copy("search")
    done = desktop.run("runs", "--json")
    assert [row["name"] for row in done.lines] == ["search"]
    assert "Skipped ppo" in done.err
    assert "Upgrade coachbox" in done.err

    async def script(screen):
        await screen.shows("search", "ppo")
        await screen.press("end", "enter")
        await screen.shows("Upgrade")

    at_home = runpy.run_path(str(Path(__file__).parents[1] / "tui/home_runs.py"))["at_home"]
    at_home(script, size=(200, 50))
