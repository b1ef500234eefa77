"""The host acts only where a trainer says so. A model call that is in its way is repeated."""

import json
import threading
import time
import traceback
import zlib
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from coachbox.configs import load_config
from coachbox.llm import LLMClient, LLMConfig, Request
from coachbox.llm.batches import GRACE_SECONDS
from coachbox.runlog import Follower, find_run
from coachbox.runlog.records.events import Planned, Status
from coachbox.runlog.steering import commands
from coachbox.runlog.steering.delivery import deliver
from coachbox.runlog.storage.checkpoints import (
    Header,
    last_whole_checkpoint,
    list_checkpoints,
    write_checkpoint,
)
from coachbox.trainers.host import train
from coachbox.trainers.host.account import HalfOfBudget
from coachbox.trainers.host.launch.serving import create_run, serve, take_run
from coachbox.trainers.host.reporting.recorder import Recorder
from coachbox.trainers.host.reporting.status import StatusStack
from coachbox.trainers.host.worker import Worker
from coachbox.trainers.registry import Trainer

TASK = ("dataset=a.csv", "test_size=3", "validation_size=3", "metric=exact", "max_concurrency=2")
SHORT = {
    "prompt-scored": (
        *("bootstrap_queries=1", "max_queries_per_phase=2", "actor_critic.update_interval=1"),
        *("evolutionary.evolution_interval=1", "evolutionary.population_size=4"),
    ),
    "chain-textgrad": ("num_iterations=1", "trajectories_per_iteration=1"),
}


def answer(body):
    number = zlib.crc32(json.dumps(body["messages"]).encode())
    return "yes" if number % 2 else f"<IMPROVED_VARIABLE>Say {number}.</IMPROVED_VARIABLE>"


@pytest.mark.slow
@pytest.mark.parametrize("preset", SHORT)
def test_a_save_during_every_call_changes_no_result_and_buys_nothing_twice(
    preset, chat_server, monkeypatch
):
    Path("a.csv").write_text("query,answer\n" + "".join(f"Item {n},yes\n" for n in range(14)))
    model = ("model=scripted", f"base_url={chat_server.url}")
    config = load_config(preset, [*TASK, *SHORT[preset], *model])
    chat_server.reply = answer
    calm = train(config, run_name="calm")
    asked = sorted(map(json.dumps, chat_server.requests))
    chat_server.requests.clear()

    stacks, save, turn = [], Worker.save, threading.Lock()

    def spy(worker):
        stacks.append("".join(traceback.format_stack()))
        save(worker)

    def answer_once_saved(body):
        with turn:
            deliver(find_run("busy"), commands.Save())
        return answer(body)

    monkeypatch.setattr(Worker, "save", spy)
    chat_server.reply = answer_once_saved
    busy = train(config, run_name="busy")

    assert (busy.status, busy.score, busy.llm_calls) == ("finished", calm.score, calm.llm_calls)
    assert sorted(map(json.dumps, chat_server.requests)) == asked
    assert len(stacks) > len(asked)
    assert not any("llm/" in stack for stack in stacks)
    states = (last_whole_checkpoint(find_run(one).checkpoints)[0] for one in ("calm", "busy"))
    assert len({checkpoint.header.step for checkpoint in states}) == 1


class Asker(Trainer):
    """Takes a step without a model, so that there is something to save, and then one with it."""

    checkpoint_suffix, steps_between_saves, steps = ".asks", 10, 0

    def __init__(self, context, model, prompts):
        self.context, self.model, self.prompts = context, model, prompts
        self.client = LLMClient(model, context)

    @property
    def done(self):
        return self.steps == 2

    def ask(self, client):
        return [client.complete(Request(prompt, "actor", max_tokens=9)) for prompt in self.prompts]

    def step(self):
        if self.steps:
            self.ask(self.client)
        self.steps += 1
        self.context.report(self.steps, {})

    def evaluate(self):
        with LLMClient(self.model, HalfOfBudget(self.context.account)) as client:
            self.context.log("evaluating")
            self.ask(client)

    def save(self, path, ledger_position):
        write_checkpoint(path, Header(step=self.steps, config={}), b"")

    def close(self):
        self.client.close()


@pytest.fixture
def run():
    return create_run(load_config("pistonball-ppo"), Path("runs"), "asks")


@pytest.fixture
def host(run, chat_server, monkeypatch):
    """Host an `Asker` to its end, and return the summary."""
    monkeypatch.setattr("coachbox.llm.client._answered", set())

    def host(*prompts, trainer=Asker, **settings):
        usual = {"name": "scripted", "base_url": chat_server.url, "retry_wait": 0}
        model, deadline = LLMConfig(**usual | settings), time.time() + 20
        ended = serve(take_run(run), None, deadline, lambda _, it: trainer(it, model, prompts))
        return ended.summary

    return host


def prompts_sent(chat_server):
    return [body["messages"][0]["content"] for body in chat_server.requests]


def test_a_repeated_step_does_not_buy_its_empty_replies_again(host, run, chat_server):
    def reply(body):
        if len(chat_server.requests) == 2:
            deliver(run, commands.Save())
        return ""

    chat_server.reply = reply
    assert host("a", "b").status == "finished"
    assert prompts_sent(chat_server) == ["a", "b"]


def test_an_interrupted_call_that_ran_out_while_reasoning_gets_a_longer_limit(
    host, run, chat_server
):
    def reply(body):
        if len(chat_server.requests) == 1:
            deliver(run, commands.Save())
        return chat_server.Completion("<think>Hm", "length") if body["max_tokens"] == 9 else "ok"

    chat_server.reply = reply
    assert host("a").status == "finished"
    assert [body["max_tokens"] == 9 for body in chat_server.requests] == [True, False]


def test_an_evaluation_shares_a_call_that_training_has_in_flight(host, run, chat_server, until):
    def reply(body):
        if len(chat_server.requests) == 1:
            commands.send(run, commands.Evaluate())
            until(lambda: b'"message":"evaluating"' in run.events.read_bytes())
            time.sleep(1)
        return "ok"

    chat_server.reply = reply
    assert host("a").status == "finished"
    assert prompts_sent(chat_server) == ["a"]


def test_saves_do_not_start_the_wait_for_a_server_afresh(host, run, chat_server):
    def reply(body):
        commands.send(run, commands.Save())
        return chat_server.Fault(503, "Busy")

    chat_server.reply = reply
    assert "max_outage (1 s) has passed" in host("a", max_outage=1, retry_wait=0.2).reason


def test_a_request_waits_for_a_trainer_that_calls_a_model_while_it_is_built(host, run, chat_server):
    class Eager(Asker):
        def __init__(self, context, *rest):
            super().__init__(context, *rest)
            commands.send(run, commands.Save())
            context.interruptible(lambda: self.ask(self.client))

    chat_server.delay = 0.3
    assert host("a", "b", trainer=Eager).status == "finished"


def test_steps_are_saved_before_an_evaluation_that_calls_a_model(host, run, chat_server, until):
    class Announced(Asker):
        def prepare(self):
            self.context.emit(Planned(models=("scripted",)))

        def step(self):
            super().step()
            if self.steps == 1:
                commands.send(run, commands.Evaluate())
                self.context.wait_until(lambda: saved, "for the evaluation")

    saved = []
    chat_server.reply = lambda body: saved.append(len(list_checkpoints(run.checkpoints))) or "ok"
    assert host("a", trainer=Announced).status == "finished"
    assert saved == [1]


@pytest.mark.slow
def test_a_pause_ends_an_evaluation_and_keeps_its_slow_reply(host, run, chat_server, until):
    class Evaluated(Asker):
        def prepare(self):
            commands.send(run, commands.Evaluate())
            self.context.wait_until(lambda: chat_server.requests, "for the evaluation")

        def evaluate(self):
            self.ask(self.client)

    def reply(body):
        deliver(run, commands.Pause())
        time.sleep(GRACE_SECONDS + 0.5)
        until(lambda: Follower(run).state == "paused")
        deliver(run, commands.Resume())
        return "ok"

    chat_server.reply = reply
    summary = host("a", trainer=Evaluated)
    assert (summary.status, summary.llm_calls, summary.estimated_calls) == ("finished", 1, None)
    assert b"the run was paused meanwhile" in run.events.read_bytes()


def test_an_activity_that_began_during_an_outage_does_not_show_it_afterwards(run):
    with closing(Recorder(run)) as recorder, ExitStack() as outage:
        recorder.emit(Status(state="running"))
        status = StatusStack(recorder)
        outage.enter_context(status.showing("for the server", "waiting"))
        with status.showing("testing"):
            outage.close()
            assert (recorder.view.state, recorder.view.detail) == ("running", "testing")
        assert (recorder.view.state, recorder.view.detail) == ("running", "")
