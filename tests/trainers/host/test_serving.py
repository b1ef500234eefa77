"""The host, in real processes that get real signals, around a trainer that only counts."""

import json
import os
import random
import shutil
import signal
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from tensorboard.backend.event_processing import plugin_event_accumulator
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from coachbox.configs import load_config
from coachbox.runlog import Follower, RunDirectory, RunError
from coachbox.runlog.records.calls import read_calls
from coachbox.runlog.steering import commands
from coachbox.runlog.steering.delivery import deliver
from coachbox.runlog.storage.checkpoints import list_checkpoints, read_checkpoint
from coachbox.runlog.storage.lock import Heartbeat
from coachbox.trainers.host import open_run
from coachbox.trainers.host.host import SAVE_SECONDS
from coachbox.trainers.host.launch.serving import create_run

ENDLESS = 10**9


class Hosted:
    def __init__(self, shell, until, steps, save_interval, script):
        settings = [f"total_timesteps={steps}", f"save_interval={save_interval}"]
        self.run = create_run(load_config("pistonball-ppo", settings), Path("runs"), "sums")
        self.shell, self.until = shell, until
        self.start(**script)

    def start(self, **script):
        if script or not Path("script.json").exists():
            Path("script.json").write_text(json.dumps(script))
        adder = Path(__file__).with_name("adder.py")
        self.process = self.shell.start(adder, self.run.path, program=sys.executable)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def view(self):
        return Follower(self.run).view

    def reach(self, step=None, state=None):
        def reached():
            follower = Follower(self.run)
            return follower.state == state if state else follower.view.step >= step

        self.until(reached)

    @property
    def saved_steps(self):
        return [
            read_checkpoint(path).header.step for path in list_checkpoints(self.run.checkpoints)
        ]


@pytest.fixture
def hosted(shell, until):
    def start(steps=ENDLESS, save_interval=ENDLESS, **script):
        return Hosted(shell, until, steps, save_interval, script)

    return start


def test_a_run_numbers_its_events_and_keeps_its_last_checkpoints(hosted, events_of):
    host = hosted(steps=45, save_interval=10)
    assert host.process.wait() == 0
    events = events_of(host.run)
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    assert (events[-1].summary.status, events[-1].summary.steps) == ("finished", 45)
    assert host.saved_steps == [45, 40, 30]


@pytest.mark.parametrize(("number", "exit_code"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_saves_and_stops(hosted, number, exit_code):
    host = hosted()
    host.reach(step=3)
    host.process.send_signal(number)
    assert host.process.wait() == exit_code
    assert (host.view.state, host.saved_steps) == ("stopped", [host.view.step])


def test_slurms_warning_saves_and_training_goes_on(hosted):
    host = hosted()
    host.reach(step=3)
    assert host.saved_steps == []
    host.process.send_signal(signal.SIGUSR1)
    [saved] = host.until(lambda: host.saved_steps)
    host.reach(step=saved + 10)
    assert saved >= 3
    assert host.process.poll() is None


def test_progress_is_saved_by_the_clock_whatever_the_interval(hosted):
    host = hosted(save_seconds=0.2)
    host.until(lambda: len(host.saved_steps) == 3)
    host.kill()
    last = host.saved_steps[0]
    host.start(save_seconds=1000)
    host.until(lambda: f"Continuing from step {last}" in [line.text for line in host.view.log])
    assert 2 * SAVE_SECONDS < 300


@pytest.mark.parametrize("place", ["runs/renamed", "archive/sums"])
def test_a_live_run_that_is_renamed_goes_on_under_its_new_name(hosted, shell, place):
    host = hosted(save_interval=50)
    host.reach(step=3)
    Path("archive").mkdir()
    shell.run("pause", "sums")
    host.run = RunDirectory.open(host.run.path.rename(place))
    deliver(host.run, commands.Resume())
    host.reach(step=host.view.step + 60)
    shell.run("stop", place)
    assert host.process.wait() == 0
    assert host.view.ended.summary.run_dir == str(Path(place).absolute())
    assert host.saved_steps[0] == host.view.step
    assert not Path("runs/sums").exists()


def test_a_live_run_that_is_deleted_ends_and_leaves_nothing(hosted):
    host = hosted()
    host.reach(step=3)
    host.process.send_signal(signal.SIGSTOP)
    shutil.rmtree(host.run.path)
    host.process.send_signal(signal.SIGCONT)
    assert host.process.wait() == 1
    assert list(Path("runs").iterdir()) == []


def test_a_run_whose_node_went_silent_is_taken_over_and_its_old_host_gives_way(hosted, shell):
    host = hosted()
    host.reach(step=3)
    old = host.process
    old.send_signal(signal.SIGSTOP)  # It keeps its lock, as NFS does for a node that has crashed.
    host.until(lambda: psutil.Process(old.pid).status() == psutil.STATUS_STOPPED)
    beat = Heartbeat(host="another-node", pid=7, time=time.time() - 3600)
    host.run.heartbeat.write_text(beat.model_dump_json())
    assert "is dead" in shell.run("stop", "sums").stdout

    host.start()
    host.until(lambda: f"as process {host.process.pid}" in str(host.view.log))
    shell.run("pause", "sums")
    saved = host.saved_steps
    old.send_signal(signal.SIGCONT)
    assert old.wait() == 1
    assert host.saved_steps == saved
    assert Follower(host.run).alive
    assert host.view.ended is None


def test_events_reach_the_disk_while_nothing_is_saved(tmp_path, monkeypatch, until):
    synced, fsync = {}, os.fsync

    def spy(descriptor):
        status = os.fstat(descriptor)
        fsync(descriptor)
        synced[status.st_ino] = status.st_size

    monkeypatch.setattr(os, "fsync", spy)
    with open_run("mine") as context:
        context.report(1, {"loss": 1})
        status = context.run.events.stat()
        until(lambda: synced.get(status.st_ino, 0) >= status.st_size)


def test_an_outage_that_ends_during_a_pause_leaves_the_run_paused_and_then_running():
    with open_run("mine") as context:
        outage = ExitStack()
        outage.enter_context(context.account.waiting_for_server("for a server"))
        with context.account.waiting_for_server("for it again"):
            pass
        assert (context.view.state, context.view.detail) == ("waiting", "for a server")
        with context._status.showing("", "paused"):
            outage.close()
            assert context.view.state == "paused"
        assert context.view.state == "running"


def test_tensorboards_own_server_shows_each_step_once_after_the_first_resume():
    for resume_from, steps in ((None, range(1, 6)), (2, range(3, 5))):
        with open_run("mine", resume_from=resume_from) as context:
            for step in steps:
                context.report(step, {"loss": step})
    board = plugin_event_accumulator.EventAccumulator("runs/mine/tensorboard", {"tensors": 0})
    assert [point.step for point in board.Reload().Tensors("loss")] == [1, 2, 3, 4]


def test_a_hang_up_does_not_stop_training(hosted):
    host = hosted()
    host.reach(step=1)
    host.process.send_signal(signal.SIGHUP)
    host.reach(step=host.view.step + 30)
    assert host.process.poll() is None


def test_a_pause_saves_holds_still_and_can_be_ended_either_way(hosted, shell):
    host = hosted()
    host.reach(step=1)
    assert "is paused" in shell.run("pause", "sums").stdout
    step = host.view.step
    deliver(host.run, commands.Save())
    assert (host.view.step, host.saved_steps) == (step, [step])
    deliver(host.run, commands.Resume())
    host.reach(step=step + 1)
    shell.run("pause", "sums")
    assert "is stopped" in shell.run("stop", "sums").stdout
    assert host.process.wait() == 0
    assert "nothing to pause" in shell.run("pause", "sums", expect=1).stderr


def test_kills_at_any_moment_leave_each_step_once_in_every_chart(hosted, events_of):
    host, moments = hosted(steps=400, save_interval=7), random.Random(0)
    for kill in range(8):
        host.until(lambda kill=kill: len(events_of(host.run, "planned")) > kill)
        time.sleep(moments.uniform(0, 0.15))
        host.kill()
        assert Follower(host.run).state in ("dead", "finished")
        host.start()
    assert host.process.wait() == 0

    expected = tuple(range(1, 401))
    total = host.view.series["total"]
    assert (total.steps, total.values) == (expected, expected)
    assert len(events_of(host.run, "metrics")) > 400
    board = EventAccumulator(str(host.run.tensorboard)).Reload()
    assert tuple(point.step for point in board.Scalars("total")) == expected


def test_a_damaged_checkpoint_is_set_aside_for_the_one_before(hosted, events_of):
    host = hosted(steps=20, save_interval=10)
    host.process.wait()
    list_checkpoints(host.run.checkpoints)[0].write_bytes(b"oops")
    host.start()
    assert host.process.wait() == 0
    assert [event.step for event in events_of(host.run, "rewound")] == [10]
    assert "damaged" in events_of(host.run, "log")[1].message
    assert [path.read_bytes() for path in host.run.checkpoints.glob("*.damaged")] == [b"oops"]


def test_a_stop_meant_for_a_dead_host_does_not_end_the_next(hosted):
    host = hosted(steps=60)
    host.reach(step=1)
    host.kill()
    commands.send(host.run, commands.Stop())
    host.start()
    host.process.wait()
    assert host.view.state == "finished"


def test_an_answer_counts_once_and_is_not_asked_for_again_after_a_kill(hosted, events_of):
    host = hosted(steps=10, ask_at=[2, 5])
    host.reach(state="waiting")
    for answer, refusal in [(("q2", "7"), "one of 100, 200"), (("q9", "100"), "nothing was asked")]:
        with pytest.raises(RunError, match=refusal):
            deliver(host.run, commands.Answer(ask_id=answer[0], value=answer[1]))
    deliver(host.run, commands.Answer(ask_id="q2", value="100", by="first"))
    with pytest.raises(RunError, match="first has answered"):
        deliver(host.run, commands.Answer(ask_id="q2", value="200"))

    host.until(lambda: "q5" in host.view.asks)
    host.kill()
    commands.send(host.run, commands.Answer(ask_id="q5", value="200"))
    host.start()
    assert host.process.wait() == 0
    assert host.view.series["total"].latest == 310
    assert [event.ask_id for event in events_of(host.run, "asked")].count("q2") == 1


def test_edits_are_replayed_over_a_checkpoint_exactly_once(hosted, events_of):
    host = hosted()
    host.reach(step=1)
    with pytest.raises(RunError, match="unknown edit"):
        deliver(host.run, commands.Edit(name="shorten"))
    deliver(host.run, commands.Edit(name="lengthen", value=10))
    deliver(host.run, commands.Save())
    unsaved = commands.Edit(name="lengthen", value=100)
    deliver(host.run, unsaved)
    host.kill()
    commands.send(host.run, unsaved)  # As if the host had died before it could remove the file.
    host.start()
    host.until(
        lambda: [e.command_id for e in events_of(host.run, "acknowledged")].count(unsaved.id) == 2
    )
    host.reach(step=host.view.step + 2)
    assert host.view.series["stride"].latest == 111


def test_a_run_ends_at_its_budget_and_goes_on_with_more(hosted):
    host = hosted(steps=8, budget=5)
    assert host.process.wait() == 0
    summary = host.view.ended.summary
    assert (summary.status, summary.cost_usd, host.saved_steps) == ("budget", 4, [4])
    host.start(budget=100)
    host.process.wait()
    summary = host.view.ended.summary
    assert (summary.status, summary.cost_usd, summary.llm_calls) == ("finished", 8, 8)


@pytest.mark.parametrize(
    ("fail_at", "exit_code", "reason", "saved"),
    [("start", 2, "no such environment", []), (7, 3, "bad luck", [5])],
)
def test_a_failure_has_its_code_a_short_reason_and_a_logged_traceback(
    hosted, fail_at, exit_code, reason, saved
):
    host = hosted(save_interval=5, fail_at=fail_at)
    assert host.process.wait() == exit_code
    assert (host.view.state, host.saved_steps) == ("failed", saved)
    assert reason in host.view.detail
    assert "adder.py" in host.run.host_log.read_text()


def test_a_file_that_is_no_command_is_set_aside(hosted):
    host = hosted()
    host.reach(step=1)
    host.run.commands.mkdir()
    (host.run.commands / "0.json").write_text('{"kind": "dance"}')
    deliver(host.run, commands.Save())
    assert [line.text for line in host.view.log if line.level == "warning"] == [
        "Ignored 0.json, which is not a command."
    ]


def test_replies_paid_for_before_a_kill_are_not_bought_again(hosted, chat_server):
    chat_server.reply = lambda body: "10"
    chat_server.script = ["10"] * 5 + [chat_server.HANG]
    host = hosted(steps=8, model={"name": "scripted", "base_url": chat_server.url})
    host.until(lambda: len(chat_server.requests) == 6)
    host.kill()
    host.start()
    assert host.process.wait() == 0
    view, summary = host.view, host.view.ended.summary
    assert (view.series["total"].latest, chat_server.calls) == (88, 8)
    assert (summary.llm_calls, summary.estimated_calls, summary.cost_usd) == (9, 1, None)
    assert view.usage_by_role == {"actor": view.usage}
    assert view.usage_by_agent == {"a": view.usage}
    calls = [(call.prompt, call.reply) for call in read_calls(host.run.calls)]
    assert calls == [(f"{step}?", "10") for step in range(8)]


def test_a_reply_that_lands_in_a_pause_is_kept(hosted, chat_server):
    paused = threading.Event()
    chat_server.reply = lambda body: str(int(paused.wait(120)))
    host = hosted(model={"name": "scripted", "base_url": chat_server.url})
    host.until(lambda: chat_server.busy)
    commands.send(host.run, commands.Pause())
    host.reach(state="paused")
    paused.set()
    usage = host.until(lambda: host.view.usage)
    assert (usage.llm_calls, usage.estimated_calls, host.view.state) == (1, 0, "paused")


@pytest.mark.parametrize(("answers", "exit_code"), [(0, 2), (3, 3)])
def test_a_model_that_fails_for_good_saves_the_run_and_ends_it(
    hosted, chat_server, answers, exit_code
):
    chat_server.script = ["1"] * answers + [
        chat_server.Fault(429, "Dry", code="insufficient_quota")
    ]
    host = hosted(model={"name": "scripted", "base_url": chat_server.url})
    assert host.process.wait() == exit_code
    assert (host.view.state, host.saved_steps) == ("failed", [answers])
    assert "429: Dry" in host.view.detail


@pytest.mark.parametrize("script", [{}, {"fail_at": 1}, {"budget": 2}])
def test_the_trainer_is_closed_however_the_run_ends(hosted, script):
    hosted(steps=3, **script).process.wait()
    assert Path("closed").exists()
