"""Starting runs from the list, with the command line's real checks and estimates."""

from pathlib import Path

import pytest

from coachbox.cli.services import LocalServices
from coachbox.runlog import Follower, RunDirectory
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.liveness import has_host
from coachbox.trainers.host.launch import serving
from support.home_runs import at_home

pytestmark = pytest.mark.slow


@pytest.fixture
def started(monkeypatch):
    """The runs that were made and locked. Only their hosts are left out."""
    runs = []
    monkeypatch.setattr(serving, "serve_detached", lambda lock: runs.append(lock.run))
    return runs


def launch(script, size=(80, 24)):
    at_home(script, LocalServices(), size)


async def choose(screen, name):
    await screen.press("n")
    await screen.shows("what to start from", "cartpole-ppo")
    for _ in range(40):
        if f"▸ {name} " in screen.text:
            break
        await screen.press("down")
    await screen.press("enter")
    await screen.shows(f"New run  {name}")
    await screen.hides("Checking the settings")


async def edit(screen, key, text):
    """Leaves the value open, as it is while being typed."""
    await screen.fill_in("/", key, "enter")
    await screen.press("enter", *text)


async def change(screen, key, text):
    await edit(screen, key, text)
    await screen.press("enter", "escape")


def test_a_newcomer_starts_a_run_in_two_keys(started):
    async def script(screen):
        await screen.shows("Train an agent", "no API key")
        await screen.press("enter", "enter")
        await screen.shows("coachbox  pistonball-ppo-seed0", "STARTING")

    launch(script)
    assert [run.read_config()["env_id"] for run in started] == ["pistonball"]


def test_a_budget_leads_the_form_only_where_a_model_is_called(started):
    async def script(screen):
        await choose(screen, "cartpole-ppo")
        await screen.shows("Ready to start")
        assert "budget_usd" not in screen.text
        await screen.press("backspace")
        await choose(screen, "prompt-scored")
        await screen.shows("budget_usd    ")

    launch(script)


def test_a_value_is_checked_as_it_is_typed_and_a_bad_one_starts_nothing(started):
    async def script(screen):
        await choose(screen, "cartpole-ppo")
        await edit(screen, "total_timesteps", "many")
        await screen.shows("✗ total_timesteps should be", "'many'")
        await screen.press("enter", "s")
        await screen.shows("It can't start yet")
        await screen.press("u")
        await screen.shows("Ready to start")
        await screen.press("enter", *"-1", "escape")
        await screen.shows("Ready to start")
        assert "-1" not in screen.line("total_timesteps")

    launch(script)
    assert not Path("runs").exists()


def test_what_is_typed_reaches_the_run_and_the_shell_command(started):
    async def script(screen):
        await choose(screen, "prompt-scored")
        await screen.shows("OPENAI_API_KEY")
        await change(screen, "run name", "mine")
        await screen.press("/", *"model", "enter", "enter", "up", "enter", "escape")
        await change(screen, "prompt", "Be: kind # [b]")
        await screen.shows("Ready to start", "--run-name mine --model mock", "Cost: free")
        await screen.press("s")
        await screen.shows("coachbox  mine")

    launch(script, size=(200, 50))
    config = started[0].read_config()
    assert (config["model"], config["prompt"]) == ("mock", "Be: kind # [b]")


def test_the_estimate_follows_the_settings(started):
    async def script(screen):
        await choose(screen, "pistonball-textgrad")
        await screen.shows("Likely 16 to 25 calls", "Cost: $", "Nothing caps it")
        await change(screen, "num_iterations", "16")
        await screen.shows("Likely 32 to 49 calls")
        await change(screen, "budget_usd", "0.01")
        await screen.shows("capped at $0.01, which may stop it early")

    launch(script)


def test_spending_without_a_cap_needs_a_y(started, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "never-sent")

    async def script(screen):
        await choose(screen, "pistonball-textgrad")
        await screen.press("enter")
        await screen.shows("Start without a budget?")
        await screen.press("enter", "n")
        await screen.hides("Start without a budget?")
        assert not started
        await screen.press("s")
        await screen.shows("Start without a budget?")
        await screen.press("y")
        await screen.shows("STARTING")

    launch(script)


def test_edits_outlast_leaving_the_form_and_starting_its_run(started):
    async def script(screen):
        await choose(screen, "cartpole-ppo")
        await change(screen, "total_timesteps", "81920")
        await screen.press("backspace")
        for name in ("cartpole-ppo-seed0", "cartpole-ppo-seed0-2"):
            await screen.hides("New run  cartpole", "STARTING")
            await choose(screen, "cartpole-ppo")
            await screen.press("s")
            await screen.shows(f"coachbox  {name}")
            await screen.press("backspace")

    launch(script)
    assert [run.read_config()["total_timesteps"] for run in started] == [81920, 81920]


def test_a_name_that_is_taken_is_refused_before_the_start(started, run):
    async def script(screen):
        await choose(screen, "cartpole-ppo")
        await edit(screen, "run name", run.name)
        await screen.shows("There is a run named empty already")

    launch(script)


def test_a_file_that_can_not_be_read_says_why_and_keeps_the_path(started):
    async def script(screen):
        await screen.press("n", "f", *"no/such.yaml", "enter")
        await screen.until(lambda: screen.text.count("no/such.yaml") == 2)
        Path("no").mkdir()
        Path("no/such.yaml").write_text("extends: cartpole-ppo\nseed: 7\n")
        await screen.press("enter")
        await screen.shows("such-seed7", "Ready to start")

    launch(script, size=(200, 50))


def test_a_launched_run_trains_outlives_the_app_and_resumes_from_the_list(until):
    Path("mine.yaml").write_text("extends: prompt-rated\nmodel: mock\n")

    async def start(screen):
        await choose(screen, "./mine.yaml")
        await screen.press("enter")
        await screen.shows("This is the mock model")

    async def stop_and_resume(screen):
        await screen.shows("to rate")
        await screen.press("x")
        await screen.shows("Stop mine-seed0?")
        await screen.press("y")
        await screen.shows("■ stopped")
        await screen.until(lambda: not any(entry.alive for entry in screen.app.run_tabs.entries))
        await screen.press("r")
        await screen.shows("to rate")

    try:
        launch(start)
        launch(stop_and_resume)
    finally:
        run = RunDirectory.open(Path("runs/mine-seed0"))
        commands.send(run, commands.Stop())
        until(lambda: not has_host(run))
    assert Follower(run).state == "stopped"


def test_a_list_keeps_its_keys_after_a_zoom_and_nothing_is_typed_unseen(started):
    async def script(screen):
        await screen.press("n")
        await screen.shows("what to start from", "▸ cartpole-ppo")
        await screen.press("z", "z")
        await screen.hides("what to start from")
        await screen.press("escape", "down")
        await screen.shows("▸ cartpole-textgrad")
        await screen.press("z", "z")
        await screen.hides("what to start from")
        await screen.press("f", *"quiz.yaml")
        await screen.shows("quiz.yaml")

    launch(script)
