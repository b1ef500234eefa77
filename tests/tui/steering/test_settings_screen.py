"""The settings screen, by keys, on a real host or on none."""

from pathlib import Path

import pytest

from coachbox.configs import load_config
from coachbox.runlog import Follower
from coachbox.runlog.errors import RefusedError
from coachbox.runlog.records import events
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.lock import HostLock
from coachbox.trainers.host import open_run
from coachbox.trainers.host.controls import Controls
from coachbox.trainers.host.host import Host
from coachbox.trainers.host.launch.serving import create_run


def created(preset, *settings):
    return create_run(load_config(preset, settings), Path("runs"), "r")


def hosted(run):
    host = Host(HostLock.acquire(run), Controls())
    host.context.emit(events.Status(state="running"))
    return host


def waiting(run):
    return [command.values for _, command in commands.waiting_commands(run)]


def files(run):
    return {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}


async def enter(screen, text):
    await screen.press("enter", *text, "enter")


def test_the_mutation_rate_of_a_live_run_is_changed_and_put_back(drive, shell, until):
    run = created("prompt-rated", "model=mock")
    shell.start("resume", "r", "--json")
    until(lambda: Follower(run).state == "waiting")

    async def script(screen):
        await screen.press("comma")
        await screen.shows("budget_usd", "None lately")
        await screen.fill_in("slash", "mutation_rate", "enter")
        await enter(screen, "0.8")
        await screen.shows("is now 0.8", "began as 0.3", "Changed evolutionary.mutation_rate")
        assert run.read_config()["evolutionary"]["mutation_rate"] == 0.8
        await screen.resize(200, 50)
        await screen.shows("began as 0.3", "Changed evolutionary.mutation_rate")
        await screen.press("u", "enter")
        await screen.shows("is now 0.3")
        await screen.hides("began as")
        await screen.press("escape", "escape")
        await screen.hides("Changes")

    drive(run, script)


@pytest.mark.slow
def test_a_bad_value_is_explained_as_it_is_typed_and_is_never_sent(drive):
    run = created("pistonball-ppo")
    hosted(run)

    async def script(screen):
        await screen.press("comma", "enter", *"-1")
        await screen.shows("should be above 0")
        await screen.press("enter", "backspace", "backspace", "enter")
        await screen.shows("Type a value")
        await screen.press(*"[b]q", "enter")
        await screen.shows("not valid YAML", "[b]q")
        await screen.press("escape", "end", "enter")
        await screen.shows("Fixed: ")
        assert "its new value" not in screen.text
        assert not waiting(run)

    drive(run, script)


def test_a_rash_change_asks_first_and_a_second_enter_is_no_answer(drive):
    run = created("pistonball-ppo")
    hosted(run)

    async def script(screen):
        await screen.press("comma")
        await enter(screen, "3")
        await screen.shows("Change learning_rate to 3?")
        await screen.press("enter", "n")
        await screen.hides("Change learning_rate to 3?")
        assert not waiting(run)
        await screen.press("enter", "y")
        await screen.shows("3.0, waiting for the run")
        assert waiting(run) == [{"learning_rate": 3}]

    drive(run, script)


@pytest.mark.slow
def test_a_change_that_is_refused_or_lost_says_so_and_keeps_what_was_typed(drive):
    run = created("pistonball-ppo")
    host = hosted(run)

    class Steering:
        save = None

        def change(self, values, by):
            raise RefusedError("not [red]now")

    async def script(screen):
        await screen.press("comma")
        await enter(screen, "0.00042")
        await screen.press("escape", "comma")
        await screen.shows("waiting for the run")
        host.attend(host.inbox(Steering()))
        host.context.check()
        await screen.shows("learning_rate was not changed: not [red]now")
        await screen.press("enter", "enter")
        await screen.shows("0.00042, waiting for the run")
        host.end(KeyboardInterrupt())
        await screen.shows("ended before it could answer")

    drive(run, script)


def test_with_no_host_a_change_is_stored_and_logged(drive):
    run = created("pistonball-textgrad")

    async def script(screen):
        await screen.press("comma")
        await screen.shows("holds when the run is resumed")
        await enter(screen, "2.5")
        await screen.shows("press r to resume", "Changed budget_usd from null to 2.5")

    drive(run, script)
    assert run.read_config()["budget_usd"] == 2.5


@pytest.mark.parametrize("live", [True, False])
def test_a_read_only_viewer_sees_the_settings_and_changes_nothing(drive, live):
    run = created("pistonball-ppo")
    host = hosted(run)
    if not live:
        host.end(KeyboardInterrupt())
    before = files(run)

    async def script(screen):
        await screen.press("v", "s", "comma")
        await enter(screen, "1")
        await screen.press("u", "enter")
        await screen.shows("This view is read-only", "learning_rate")

    drive(run, script, readonly=True)
    assert files(run) == before


def test_looking_at_settings_runs_no_code_of_the_run(drive):
    Path("mine.py").write_text("open('ran', 'w')\ndef score(response, example): return 1")
    run = created("prompt-scored")
    run.write_config(run.read_config() | {"metric": f"{Path('mine.py').absolute()}:score"})

    async def script(screen):
        await screen.press("comma", "enter", "7")
        await screen.shows("Enter makes the change")

    drive(run, script)
    assert not Path("ran").exists()


def test_settings_that_cannot_be_changed_say_why(drive):
    with open_run("mine") as context:
        pass
    damaged = created("pistonball-ppo")
    damaged.config.write_text("{")
    for run, words in (context.run, "driven by a script"), (damaged, "can't be changed from here"):

        async def script(screen, words=words):
            await screen.press("comma", "enter")
            await screen.shows(words)

        drive(run, script)
