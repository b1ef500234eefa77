"""Fixtures that give each test its own folders, and run coachbox as a user would."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from coachbox.runlog import RunDirectory
from coachbox.runlog.events import parse_event
from coachbox.runlog.journal import read_lines

# Small enough to train in a moment. Tests that keep these shapes share one compiled program.
TINY = """\
extends: pistonball-ppo
device: cpu
num_pistons: 6
max_cycles: 20
agent: {actor_layers: [16], critic_layers: [16]}
local_num_envs: 16
num_steps: 16
num_minibatches: 2
total_timesteps: 2048
eval_interval: 4
eval_episodes: 2
save_interval: 3
score_episodes: 3
"""

_CHAT_SERVER = runpy.run_path(str(Path(__file__).parent / "llm" / "chat_server.py"))


@pytest.fixture(scope="session", autouse=True)
def _cache_outside_home(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    shared_by_workers = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(shared_by_workers / "cache"))
        patch.setenv("COACHBOX_ASCII", "0")
        for name in (
            "COACHBOX_THEME",
            "COLORFGBG",
            "COACHBOX_RUNS_DIR",
            "COACHBOX_DEBUG",
            "JAX_COMPILATION_CACHE_DIR",
            "NO_COLOR",
            # No test may reach a provider with the keys of whoever runs it.
            *(name for name in os.environ if name.endswith("_API_KEY") or "OPENAI" in name),
        ):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))


class Shell:
    """Runs the installed `coachbox` in a folder."""

    program = str(Path(sys.executable).with_name("coachbox"))

    def __init__(self, folder):
        self.folder = folder
        self.started = []
        (folder / "tiny.yaml").write_text(TINY)

    def run(self, *arguments, expect=0, timeout=240, **options):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            **options,
        )
        assert done.returncode == expect, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def lines(self, *arguments, **options):
        """Every line of a `--json` command."""
        return list(map(json.loads, self.run(*arguments, "--json", **options).stdout.splitlines()))

    def start(self, *arguments, program=None):
        """Start a command whose output goes to a file, which can't fill up as a pipe would."""
        output = self.folder / f"output-{len(self.started)}"
        with output.open("w") as file:
            process = subprocess.Popen(
                [program or self.program, *map(str, arguments)],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=file,
            )
        process.summary = lambda: json.loads(output.read_text().splitlines()[-1])
        self.started.append(process)
        return process

    def open(self, name):
        return RunDirectory.open(self.folder / "runs" / name)

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()


@pytest.fixture
def shell(tmp_path):
    shell = Shell(tmp_path)
    yield shell
    shell.close()


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A shell whose folder holds the finished run `done`. Tests must not change that run."""
    shell = Shell(tmp_path_factory.mktemp("trained"))
    shell.output = shell.lines("train", "tiny.yaml", "--run-name", "done")
    return shell


@pytest.fixture
def run(tmp_path):
    """An empty run."""
    return RunDirectory.create(tmp_path / "runs", "empty", "ppo", {}, {})


@pytest.fixture
def chat_server():
    """An OpenAI-compatible server on loopback. See `llm/chat_server.py`."""
    with _CHAT_SERVER["ChatServer"]() as server:
        yield server


@pytest.fixture(scope="session")
def small_model():
    """The `--model` value of SmolLM2-135M-Instruct on llama.cpp."""
    path = os.environ.get("COACHBOX_TEST_MODEL", "")
    missing = pytest.fail if os.environ.get("COACHBOX_TEST_MODEL_REQUIRED") else pytest.skip
    if not shutil.which(os.environ.get("COACHBOX_LLAMA_SERVER") or "llama-server"):
        missing("llama-server is not installed. `.ci/run` installs it and runs this test.")
    if not Path(path).is_file():
        missing("COACHBOX_TEST_MODEL names no GGUF file. `.ci/small_model.py` makes one.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LLAMA_ARG_THREADS", "1")  # More threads crawl while other tests use a core.
        yield f"local:{Path(path).absolute()}"


@pytest.fixture
def until():
    """Wait for something to become true, and return it. The limit only keeps a failure finite."""

    def wait(condition):
        give_up = time.monotonic() + 180
        while not (result := condition()):
            assert time.monotonic() < give_up, "it never happened"
            time.sleep(0.02)
        return result

    return wait


@pytest.fixture
def events_of():
    """All of a run's events, or those of one kind."""

    def read(run, kind=None):
        events = map(parse_event, read_lines(run.events))
        return [event for event in events if kind in (None, event.kind)]

    return read
