"""Changing a team from the keyboard."""

import pytest
from textual.events import Key

from coachbox.runlog.storage.lock import HostLock
from coachbox.trainers.host.controls import Controls, Stopped
from coachbox.trainers.host.host import Host

pytestmark = pytest.mark.slow


async def write(screen, key, text):
    await screen.shows("Policy v")
    await screen.press(key)
    await screen.shows("Keep for later")
    await screen.press(*text)


def test_a_critique_goes_to_the_unfrozen_team_and_typing_steers_nothing(drive, coach):
    async def script(screen):
        for text, send in [("prsxcqfb", ["ctrl+s"]), ("p", ["f2"]), ("x", ["tab", "enter"])]:
            await write(screen, "w", text)
            await screen.press(*send)
            await screen.shows("1 edit on the way")
            assert coach.waiting == [("critique", {"agents": ["ann", "bob"], "text": text})]
            coach.answer()
            await screen.hides("on the way")
            assert list(coach.run.path.glob("drafts/*")) == []

    drive(coach.run, script)


def test_keys_that_arrive_in_one_bunch_take_effect_in_order(drive, coach):
    async def script(screen):
        await screen.shows("Policy v2")
        for key in ["down", *"wquick", "f2"]:
            screen.app.post_message(Key(key, key if len(key) == 1 else None))
        await screen.shows("on the way")
        assert coach.waiting == [("critique", {"agents": ["ann"], "text": "quick"})]

    drive(coach.run, script)


def test_a_refused_policy_comes_back_with_the_reason_to_be_mended(drive, coach):
    async def script(screen):
        await screen.shows("Policy v2")
        await screen.press("down")
        await write(screen, "e", "Zz ")
        await screen.press("f2")
        await screen.shows("on the way")
        coach.answer("line 1: [Zz] is no field")
        await screen.shows(
            "Policy for ann", "Refused: line 1: [Zz] is no field", "Zz Push up hard."
        )
        await screen.press("delete", "delete", *"Do", "f2")
        await screen.shows("on the way")
        assert coach.waiting == [("rewrite", {"agents": ["ann"], "text": "Do Push up hard."})]

    drive(coach.run, script)


def test_a_draft_outlasts_the_editor_and_the_viewer_until_it_is_discarded(drive, coach):
    async def begin(screen):
        await write(screen, "w", "half")
        await screen.press("escape")
        await write(screen, "w", " done")
        await screen.press("ctrl+q")

    async def come_back(screen):
        await write(screen, "w", "")
        await screen.shows("your draft", "half done")
        await screen.press("ctrl+r", "f2")
        await screen.shows("There is nothing to send.")
        await screen.press("escape")
        assert list(coach.run.path.glob("drafts/*")) == []

    drive(coach.run, begin)
    drive(coach.run, come_back)
    assert coach.waiting == []


def test_an_edit_waits_for_a_stopped_run_and_comes_back_if_refused_unwatched(drive, coach):
    coach.host.end(Stopped("asked"))

    async def send(screen):
        await write(screen, "w", "later")
        await screen.press("f2")
        await screen.shows("waits on disk", "1 edit held for resume")

    drive(coach.run, send)
    drive(coach.run, lambda screen: screen.shows("1 edit held for resume"))
    coach.host = Host(HostLock.acquire(coach.run), Controls())
    coach.answer("not now")
    drive(coach.run, lambda screen: screen.shows("Refused: not now", "later"))


def test_freezing_toggles_an_agent_or_the_team_even_before_the_host_answers(drive, coach):
    async def script(screen):
        await screen.shows("f Freeze")
        await screen.press("f")
        await screen.shows("f Unfreeze")
        await screen.press("e", *"pfxyq")
        await screen.shows("Every agent is frozen")
        await screen.press("escape", "f", "down", "f")
        assert coach.waiting == [
            ("freeze", {"agents": ["ann", "bob"], "frozen": True}),
            ("freeze", {"agents": ["ann", "bob", "cy"], "frozen": False}),
            ("freeze", {"agents": ["ann"], "frozen": True}),
        ]
        coach.answer("[no] way")
        await screen.shows("The freeze was refused: [no] way", "f Freeze")

    drive(coach.run, script)


def test_rolling_back_asks_first_and_takes_the_version_shown(drive, coach):
    async def script(screen):
        await screen.shows("Policy v2")
        await screen.press("b", "y", "left", "b")
        await screen.shows("Roll 2 agents back to v1?")
        await screen.press("n")
        assert coach.waiting == []
        await screen.press("b", "y")
        await screen.shows("on the way")
        assert coach.waiting == [("rollback", {"agents": ["ann", "bob"], "version": 1})]

    drive(coach.run, script)


@pytest.mark.parametrize("why", ["read-only", "finished", "no edits"])
def test_some_runs_can_be_read_but_not_changed(drive, coach, why):
    if why == "finished":
        coach.host.end(None)
    if why == "no edits":
        coach.publish(edits=())

    async def script(screen):
        await screen.shows("Policy v2")
        await screen.press("left", "f", "b", "y", "w", "7", "f2", "e", "f2")
        if why == "finished":
            await screen.shows("The run has finished")
            await screen.press("enter")
        await screen.press("d")
        await screen.shows("against v0")
        assert ("e Edit" in screen.text) == (why == "finished")

    drive(coach.run, script, readonly=why == "read-only")
    assert coach.waiting == []


def test_a_run_that_finishes_behind_the_editor_says_so_and_the_text_stays(drive, coach):
    async def script(screen):
        await write(screen, "w", "too slow")
        coach.host.end(None)
        await screen.until(lambda: screen.app.screen_stack[0]._follower.state == "finished")
        await screen.press("f2")
        await screen.shows("takes no more edits", "too slow")

    drive(coach.run, script)
    assert coach.waiting == []
    assert ["too slow" in path.read_text() for path in coach.run.path.glob("drafts/*")] == [True]


def test_nothing_out_of_view_is_frozen_or_rolled_back_and_the_keys_outlast_a_zoom(drive, coach):
    async def script(screen):
        await screen.shows("Policy v")
        await screen.press("home", "z", "z")
        await screen.hides("Agents", "Policy v")
        await screen.press("f", "b", "y")
        await screen.shows("Esc shows the agents", "Esc shows the policy")
        assert coach.waiting == []
        await screen.press("escape")
        await screen.shows("Agents")
        await screen.press("f")
        await screen.until(lambda: [name for name, _ in coach.waiting] == ["freeze"])

    drive(coach.run, script)
