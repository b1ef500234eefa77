"""`--model local`, on the real llama.cpp where it is installed."""

import json
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from coachbox.configs.schemas.llm import LLMRunConfig
from coachbox.llm import (
    LLMClient,
    LLMConfig,
    MemoryAccount,
    ModelError,
    PromptTooLongError,
    Request,
    get_llm_config,
    require_ready,
)
from coachbox.llm.batches import Interrupted
from coachbox.llm.local import llama

CAPITAL = Request(
    "France", "actor", "Name the capital.", (("Italy", "Rome"), ("Japan", "Tokyo")), max_tokens=8
)


@pytest.fixture
def launches(monkeypatch, tmp_path):
    """Have llama-server note its arguments. Returns a function that reads them."""
    noted, wrapper = tmp_path / "launches", tmp_path / "llama-server"
    real = llama.find_program() or "false"
    wrapper.write_text(f'#!/bin/sh\necho "$@" >>"{noted}"\nexec "{real}" "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("COACHBOX_LLAMA_SERVER", str(wrapper))
    return lambda: (
        [line.split() for line in noted.read_text().splitlines()] if noted.exists() else []
    )


def listening(arguments):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(arguments[arguments.index("--port") + 1]))) == 0


def test_what_is_missing_is_named(monkeypatch):
    monkeypatch.setenv("COACHBOX_LLAMA_SERVER", "absent")
    with pytest.raises(ModelError, match="conda install -c conda-forge llama"):
        require_ready(LLMRunConfig(trainer="any", model="local"))
    monkeypatch.setenv("COACHBOX_LLAMA_SERVER", sys.executable)
    with pytest.raises(ModelError, match="no model file"):
        require_ready(LLMRunConfig(trainer="any", model="absent.gguf"))


@pytest.mark.slow
def test_a_hub_model_is_left_to_llama_cpp_whose_failure_is_told(monkeypatch, tmp_path):
    program = tmp_path / "llama-server"
    program.write_text('#!/bin/sh\necho "error: no $1 $2"\nexit 1\n')
    program.chmod(0o755)
    monkeypatch.setenv("COACHBOX_LLAMA_SERVER", str(program))
    with pytest.raises(ModelError, match="could not start: error: no --hf-repo a/b:Q8_0"):
        LLMClient(get_llm_config("local:a/b:Q8_0")).complete(CAPITAL)


def test_one_real_server_answers_two_clients_and_ends_with_the_last(small_model, launches):
    model = LLMConfig(name=small_model, context_size=1024)
    schema = {
        "type": "object",
        "properties": {"action": {"enum": ["up", "down"]}},
        "required": ["action"],
        "additionalProperties": False,
    }
    with LLMClient(model) as first, LLMClient(model) as second:
        assert launches() == []
        assert "Paris" in first.complete(CAPITAL).text
        reply = second.complete(Request("Choose an action.", "actor", schema=schema, max_tokens=60))
        assert json.loads(reply.text)["action"] in ("up", "down")
        first.close()
        assert (
            second.complete(Request("Tell a long story.", "a", max_tokens=3)).problem == "cut off"
        )
        with pytest.raises(PromptTooLongError, match="context_size"):
            second.complete(Request("word " * 2000, "critic"))
        stats = second.tracker.get_stats()
        assert (stats["llm_calls"], stats["estimated_calls"], stats["cost_usd"]) == (2, 0, 0)
    (arguments,) = launches()
    assert not listening(arguments)


def test_a_file_that_is_no_model_is_reported(small_model):
    Path("bad.gguf").write_text("not a model")
    with pytest.raises(ModelError, match=r"could not start: .*(magic|load)"):
        LLMClient(get_llm_config("bad.gguf")).complete(CAPITAL)


def test_the_server_dies_with_a_killed_host(small_model, launches, until):
    code = (
        "from coachbox.llm import *; "
        f"client = LLMClient(get_llm_config({small_model!r})); "
        "client.complete(Request('Hi', 'actor', max_tokens=1)); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as host:
        host.stdout.readline()
        assert listening(launches()[0])
        host.kill()
    until(lambda: not listening(launches()[0]))


@pytest.mark.slow
def test_an_interruption_lets_the_server_go_on_loading(monkeypatch, tmp_path, until):
    noted, program = tmp_path / "launches", tmp_path / "llama-server"
    program.write_text(f'#!/bin/sh\necho $$ >>"{noted}"\nexec sleep 120\n')
    program.chmod(0o755)
    monkeypatch.setenv("COACHBOX_LLAMA_SERVER", str(program))
    caller = threading.current_thread()

    class Interrupting(MemoryAccount):
        def check(self):
            if threading.current_thread() is caller and noted.exists() and noted.read_text():
                raise Interrupted

    with LLMClient(get_llm_config("local:a/b:Q8_0"), Interrupting()) as client:
        with pytest.raises(Interrupted):
            client.complete(CAPITAL)
        pid = int(noted.read_text())
        time.sleep(0.5)
        assert psutil.pid_exists(pid)
    until(lambda: not psutil.pid_exists(pid))
