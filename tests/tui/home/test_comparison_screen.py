"""Measuring marked runs from the list, driven by keys."""

import pytest

from coachbox.runlog.records.events import Usage
from coachbox.runlog.records.scoreboard import Gap, PolicyScore, Scoreboard
from coachbox.tui.home.comparison.measurement import Measurement
from support import saved_policies
from support.home_runs import Played, at_home

pytestmark = pytest.mark.slow

BEHIND = Gap(mean=-60, interval=(-70, -50), verdict="worse")
AHEAD = Gap(mean=60, interval=(50, 70), verdict="better")
DONE = {"state": "finished", "seconds": 2.5}
SCORES = (
    PolicyScore(name="net", mean=90, interval=(80, 100), gaps={"[b]text": AHEAD}, **DONE),
    PolicyScore(
        name="[b]text",
        mean=30,
        interval=(0, 60),
        gaps={"net": BEHIND},
        usage=Usage(llm_calls=312, cost_usd=0.25),
        **DONE,
    ),
)


class Scripted(Measurement):
    """Stands in for each measurement of a screen. The test moves it on by hand."""

    def __init__(self, monkeypatch, **fields):
        self.scoreboard = Scoreboard(heading="seeds 0 to 99", unit="episode", count=100, **fields)
        self.orders, self.answers = [], []
        self.allow_spending = self.answers.append
        monkeypatch.setattr("coachbox.tui.home.comparison.screen.Measurement", lambda: self)

    def start(self, runs, episodes):
        self.orders.append((sorted(run.name for run in runs), episodes))
        self.running = True

    def cancel(self):
        pass


async def measure_all(screen, *names):
    await screen.shows(*names)
    await screen.press("a", "e")


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_progress_and_then_the_table_with_bars_against_the_selected_policy(size, monkeypatch):
    Played("one").end()
    Played("two").end()
    measurement = Scripted(
        monkeypatch,
        scores=(PolicyScore(name="net", state="measuring", done=48), PolicyScore(name="[b]text")),
    )

    async def script(screen):
        await measure_all(screen, "one", "two")
        await screen.shows("48 of 100", "waiting")
        measurement.scoreboard = measurement.scoreboard.model_copy(update={"scores": SCORES})
        measurement.running = False
        await screen.shows("-60.00 worse")
        assert " ".join(screen.line("312").split()[1:]) == "30.00 0.00 to 60.00 - 2.5s 312 $0.25"
        net, text = (line for line in screen.text.splitlines() if "●" in line)
        assert text.index("●") < text.rindex("━") < net.index("━") < net.index("●")
        await screen.press("down")
        await screen.shows("+60.00 better", "against [b]text")
        await screen.press("plus")

    at_home(script, size=size)
    assert measurement.orders == [(["one", "two"], None), (["one", "two"], 400)]


@pytest.mark.parametrize(("key", "readonly"), [("y", False), ("n", False), ("y", True)])
def test_spending_needs_a_yes_and_is_impossible_when_readonly(key, readonly, monkeypatch):
    Played("one").end()
    measurement = Scripted(
        monkeypatch, scores=(PolicyScore(name="one"),), cost_preview=("Likely $0.25.",)
    )

    async def script(screen):
        await measure_all(screen, "one")
        await screen.shows("nothing is spent" if readonly else "Likely $0.25.")
        await screen.press("enter", key)
        await screen.until(lambda: measurement.answers)

    at_home(script, readonly=readonly)
    assert measurement.answers == [key == "y" and not readonly]


def test_a_real_measurement_keeps_its_results_when_cancelled_and_leaves_no_process(
    chat_server, monkeypatch
):
    saved_policies.talker("text", chat_server)
    saved_policies.pistons("rules")
    chat_server.reply, started, start = lambda _: chat_server.HANG, [], Measurement.start

    def start_two_episodes(measurement, runs, _):
        started.append(measurement)
        start(measurement, runs, 2)

    monkeypatch.setattr(Measurement, "start", start_two_episodes)

    async def script(screen):
        await measure_all(screen, "text", "rules")
        await screen.shows("Spend money on 2 episodes?", "It stops at $1.00")
        assert not chat_server.requests
        await screen.press("y")
        await screen.until(lambda: chat_server.requests)
        await screen.press("x")
        await screen.until(lambda: started[-1].process.returncode is not None)
        await screen.shows("cancelled, 1 of 2 done")
        assert " to " in screen.line("▸rules")
        await screen.press("r", "escape")
        await screen.until(lambda: not started[-1].running)
        assert started[-1].process.returncode < 0

    at_home(script)


def test_the_measuring_process_ends_when_its_viewer_is_gone(chat_server, until):
    run = saved_policies.talker("text", chat_server)
    chat_server.reply = lambda _: chat_server.HANG
    measurement = Measurement()
    measurement.start([run], 2)
    measurement.allow_spending(True)
    until(lambda: chat_server.requests)
    measurement.process.stdin.close()
    until(lambda: not measurement.running)
