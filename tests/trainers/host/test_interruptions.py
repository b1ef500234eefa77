"""The host acts only where a trainer says so. A model call that is in its way is repeated."""

import json
import threading
import traceback
import zlib
from pathlib import Path

import pytest

from coachbox.configs import load_config
from coachbox.runlog import find_run
from coachbox.runlog.steering import commands
from coachbox.runlog.steering.delivery import deliver
from coachbox.runlog.storage.checkpoints import last_whole_checkpoint
from coachbox.trainers.host import train
from coachbox.trainers.host.worker import Worker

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
