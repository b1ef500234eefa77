"""Several runs in one app: turning between them, their total, and the call for a rating."""

import shutil

import pytest

from support.home_runs import Played, at_home

pytestmark = pytest.mark.slow


def test_one_run_alone_gives_no_row_to_the_strip(drive):
    only = Played("only")
    Played("long-over").end()

    async def script(screen):
        await screen.shows("RUNNING")
        await screen.press(">")
        await screen.shows("No other run is live")
        assert "coachbox  only" in screen.text.splitlines()[0]

    drive(only.run, script)


def test_live_runs_are_one_key_apart_under_their_total(drive):
    first = Played("first", cost=1)
    second = Played("second", cost=0.5, trainer="textgrad")
    Played("third")

    async def script(screen):
        await screen.shows("[● first", "third", "total $1.50")
        for key, name in [(">", "second"), (">", "third"), (">", "first"), ("<", "third")]:
            await screen.press(key)
            await screen.shows(f"[● {name}", f"coachbox  {name}", "total $1.50")
        await screen.press("g")
        await screen.hides("coachbox  third")
        second.spend(2)
        await screen.shows("total $3.00")

    drive(first.run, script)


def test_a_run_that_dies_out_of_sight_is_marked_and_stays_in_the_total(drive):
    here, there = Played("here", cost=1), Played("there", cost=2)

    async def script(screen):
        await screen.shows("● there")
        there.die()
        await screen.shows("✗ there", "total $3.00")

    drive(here.run, script)


def test_a_run_that_wants_a_rating_calls_and_one_key_goes_to_rate(drive, breeder):
    other = Played("other")

    async def script(screen):
        await screen.shows("● empty")
        await screen.press("!")
        await screen.shows("No run wants a rating")
        breeder.ask("a")
        await screen.shows("! rating wanted", "! empty")
        await screen.press("!")
        await screen.shows("Query a")
        await screen.hides("rating wanted")
        await screen.press("g")
        await screen.shows("! rating wanted")
        await screen.press("!")
        await screen.shows("Query a")

    drive(other.run, script)


def test_the_list_names_the_run_that_calls(breeder):
    breeder.ask("a")

    async def script(screen):
        await screen.shows("! empty wants a rating")
        await screen.until(lambda: screen.app.run_tabs.callers)
        await screen.press("!")
        await screen.shows("Query a")

    at_home(script, size=(200, 50))


def test_with_more_runs_than_fit_the_current_one_and_the_total_still_show(drive):
    runs = [Played(f"pistonball-textgrad-seed{seed}", cost=1) for seed in range(15)]

    async def script(screen):
        await screen.shows("total $15.00")
        await screen.press("<")
        await screen.shows("coachbox  pistonball-textgrad-seed14")
        await screen.until(lambda: "14]>" in screen.line("total $15.00"))

    drive(runs[0].run, script)


def test_a_new_run_under_a_deleted_ones_name_does_not_get_its_screen():
    old = Played("again").end(RuntimeError("the old trouble"))

    async def script(screen):
        await screen.shows("again", "the old trouble")
        await screen.press("enter")
        await screen.shows("FAILED")
        await screen.press("backspace")
        shutil.rmtree(old.run.path)
        Played("again")
        await screen.shows("running")
        await screen.until(lambda: any(entry.alive for entry in screen.app.run_tabs.entries))
        await screen.press("enter")
        await screen.shows("RUNNING")

    at_home(script)


@pytest.mark.parametrize("replaced", [False, True])
def test_a_run_deleted_while_on_screen_gives_way_to_the_list(drive, replaced):
    old = Played("again").end(RuntimeError("the old trouble"))

    async def script(screen):
        await screen.shows("FAILED")
        await screen.press("g")
        shutil.rmtree(old.run.path)
        if replaced:
            Played("again")
        await screen.shows("again has been deleted", "running" if replaced else "Train an agent")
        if replaced:
            await screen.press("enter")
            await screen.shows("RUNNING")
        else:
            assert not screen.app.run_tabs.entries

    drive(old.run, script)
