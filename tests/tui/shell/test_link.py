"""Sparing the link to the terminal."""

import asyncio

from coachbox.runlog.records.scene import Circle, Clip, Scene
from coachbox.tui.logs.pane import LogPane
from coachbox.tui.shell.link import BYTES_PER_SECOND, Link


def test_frames_that_wait_their_turn_fill_the_link_and_no_more(monkeypatch):
    now, sent = 0.0, 0
    monkeypatch.setattr("coachbox.tui.shell.link.monotonic", lambda: now)
    link = Link()
    for tick in range(1600):
        now = tick / 16
        if not link.is_busy:
            link.carry(9000)
            sent += 9000
    assert 0.99 < sent / now / BYTES_PER_SECOND < 1.01


def test_a_burst_holds_frames_back_for_a_second_at_most(monkeypatch):
    now = 0.0
    monkeypatch.setattr("coachbox.tui.shell.link.monotonic", lambda: now)
    link = Link()
    link.carry(100 * BYTES_PER_SECOND)
    now = 0.5
    assert link.is_busy
    now = 1.0
    assert not link.is_busy


def test_the_scene_moves_but_stands_still_while_the_link_is_busy(drive, coach, monkeypatch):
    balls = [Circle(x=x, y=5, radius=5, colour="object") for x in range(5, 95, 2)]
    scenes = [Scene(width=100, height=10, shapes=[ball]) for ball in balls]

    async def script(screen):
        await screen.press("tab")
        monkeypatch.setattr(Link, "is_busy", True)
        coach.host.context.show(Clip(caption="rolling", scenes=scenes))
        await screen.shows("Rolling", "█")
        picture = screen.line("█")
        await asyncio.sleep(0.5)
        assert screen.line("█") == picture
        monkeypatch.setattr(Link, "is_busy", False)
        await screen.until(lambda: screen.line("█") != picture)

    drive(coach.run, script)


def test_a_new_figure_does_not_repaint_the_log(drive, coach, monkeypatch):
    async def script(screen):
        await screen.press("tab")
        coach.host.context.report(1, {"a": 11})
        await screen.shows("A  11", "Log")
        await asyncio.sleep(0.5)
        repaints = []
        log = screen.app.screen.query_one(LogPane).parent
        monkeypatch.setattr(log, "refresh", lambda *_, **__: repaints.append(1))
        coach.host.context.report(2, {"a": 22})
        await screen.shows("A  22")
        assert not repaints

    drive(coach.run, script)
