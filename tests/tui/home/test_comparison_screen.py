"""Measuring marked runs from the list, driven by keys."""

import pytest

from coachbox.cli.services import LocalServices
from coachbox.runlog.records.events import Usage
from coachbox.runlog.records.scoreboard import Gap, PolicyScore, Scoreboard
from support import saved_policies
from support.home_runs import Played, at_home

BEHIND = Gap(mean=-60, interval=(-70, -50), pairs=100)
AHEAD = Gap(mean=60, interval=(50, 70), pairs=100)
DONE = {"state": "finished", "seconds": 2.5}
MARKS = (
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


class Scripted:
    """The services and their one measurement, which the test moves on by hand."""

    def __init__(self, **board):
        self.board = Scoreboard(subject="seeds 0 to 99", unit="episode", count=100, **board)
        self.problem, self.over = "", False
        self.orders, self.answers, self.cancels = [], [], 0
        self.allow_spending = self.answers.append

    def measure(self, runs, episodes):
        self.orders.append((sorted(run.name for run in runs), episodes))
        return self

    def cancel(self):
        self.cancels += 1


class Watched(LocalServices):
    def measure(self, runs, episodes):
        self.latest = super().measure(runs, 2)
        return self.latest


async def measure_all(screen, *names):
    await screen.shows(*names)
    await screen.press("a", "e")


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_progress_and_then_the_table_with_bars_against_the_selected_policy(size):
    Played("one").end()
    Played("two").end()
    services = Scripted(
        marks=(PolicyScore(name="net", state="measuring", done=48), PolicyScore(name="[b]text"))
    )

    async def script(screen):
        await measure_all(screen, "one", "two")
        await screen.shows("48 of 100", "waiting")
        services.board, services.over = services.board.model_copy(update={"marks": MARKS}), True
        await screen.shows("-60.00 worse")
        assert " ".join(screen.line("312").split()[1:]) == "30.00 0.00 to 60.00 - 2.5s 312 $0.25"
        net, text = (line for line in screen.text.splitlines() if "●" in line)
        assert text.index("●") < text.rindex("━") < net.index("━") < net.index("●")
        await screen.press("down")
        await screen.shows("+60.00 better", "against [b]text")
        await screen.press("plus")

    at_home(script, services, size)
    assert services.orders == [(["one", "two"], None), (["one", "two"], 400)]


@pytest.mark.parametrize(("key", "readonly"), [("y", False), ("n", False), ("y", True)])
def test_spending_needs_a_yes_and_is_impossible_when_readonly(key, readonly):
    Played("one").end()
    services = Scripted(marks=(PolicyScore(name="one"),), outlay=("Likely $0.25.",))

    async def script(screen):
        await measure_all(screen, "one")
        await screen.shows("nothing is spent" if readonly else "Likely $0.25.")
        await screen.press("enter", key)
        await screen.until(lambda: services.answers)

    at_home(script, services, readonly=readonly)
    assert services.answers == [key == "y" and not readonly]


def test_a_real_measurement_keeps_its_results_when_cancelled_and_leaves_no_process(chat_server):
    saved_policies.talker("text", chat_server)
    saved_policies.pistons("rules")
    chat_server.reply, services = lambda _: chat_server.HANG, Watched()

    async def script(screen):
        await measure_all(screen, "text", "rules")
        await screen.shows("Spend money on 2 episodes?", "It stops at $1.00")
        assert not chat_server.requests
        await screen.press("y")
        await screen.until(lambda: chat_server.requests)
        await screen.press("x")
        await screen.until(lambda: services.latest.process.returncode is not None)
        await screen.shows("cancelled, 1 of 2 done")
        assert " to " in screen.line("▸rules")
        await screen.press("r", "escape")
        await screen.until(lambda: services.latest.over)
        assert services.latest.process.returncode < 0

    at_home(script, services)


def test_the_measuring_process_ends_when_its_viewer_is_gone(chat_server, until):
    run = saved_policies.talker("text", chat_server)
    chat_server.reply = lambda _: chat_server.HANG
    measurement = LocalServices().measure([run], 2)
    measurement.allow_spending(True)
    until(lambda: chat_server.requests)
    measurement.process.stdin.close()
    until(lambda: measurement.over)
