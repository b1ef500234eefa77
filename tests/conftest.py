"""Fixtures that give each test its own folders, and run coachbox as a user would."""

import gc
import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

from coachbox.runlog import RunDirectory
from coachbox.runlog.records.events import parse_event
from coachbox.runlog.storage.journal import read_lines
from support.chat_server import ChatServer
from support.fork_server import ForkServer
from support.slurm_cluster import find_program
from support.sweeps import sweeping as sweeping
from support.workspace import Workspace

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
learning_rate: 3e-3
log_interval: 1
eval_interval: 4
eval_episodes: 2
save_interval: 3
score_episodes: 3
"""


# The tests' programs run for far less time than XLA takes to optimise them. `.ci/run` trains with
# the wheel under the usual settings.
os.environ["XLA_FLAGS"] = (
    "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true "
    "--xla_cpu_parallel_codegen_split_count=1"
)
if version("jaxlib").startswith("0.10."):  # XLA aborts on a flag that it no longer knows.
    os.environ["XLA_FLAGS"] += " --xla_cpu_use_fusion_emitters=false"
if version("jaxlib").startswith(("0.10.", "0.11.")):  # Or `start_jax` would add it in mid-session.
    os.environ["XLA_FLAGS"] += (
        " --xla_cpu_experimental_ynn_fusion_type=-reduce,-individual_convolution"
    )
# Its threads spin while they wait, and other tests want the cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.hookimpl(tryfirst=True)  # Before `-m` chooses.
def pytest_collection_modifyitems(items):
    for item in items:
        if {"forks", "small_model", "chromium"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk all that the test files have imported.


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
            "NO_COLOR",
            # No test may reach a provider with the keys of whoever runs it.
            *(name for name in os.environ if name.endswith("_API_KEY") or "OPENAI" in name),
        ):
            patch.delenv(name, raising=False)
        # JAX looks for a cache only at its first compile, which may come before any `start_jax`.
        for name, value in {
            "jax_compilation_cache_dir": str(shared_by_workers / "jax"),
            "jax_persistent_cache_min_compile_time_secs": 0.0,
        }.items():
            patch.setenv(name.upper(), str(value))
            if jax := sys.modules.get("jax"):
                jax.config.update(name, value)
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))


@pytest.fixture(autouse=True)
def _only_slow_tests_start_python(request, monkeypatch):
    """Keep `make test-fast` to its promise."""
    start = subprocess.Popen.__init__

    def refuse_python(process, args, *more, **options):
        if str(args[0]).startswith(sys.prefix):
            pytest.fail("This test starts a process, so mark it with `pytest.mark.slow`.")
        start(process, args, *more, **options)

    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(subprocess.Popen, "__init__", refuse_python)


class Shell:
    """Runs the installed `coachbox` in a folder: from `forks` where it can, else from scratch."""

    program = str(Path(sys.executable).with_name("coachbox"))

    def __init__(self, folder, forks=None):
        self.folder = folder
        self.started = []
        self._forks = forks
        (folder / "tiny.yaml").write_text(TINY)

    def _start(self, command, stdout, stderr, env=os.environ, **options):
        command = list(map(str, command))
        is_script = command[0] == self.program or command[1].endswith(".py")
        if self._forks and self._forks.suits(env) and is_script and not options:
            return self._forks.start(command, self.folder, env, stdout, stderr)
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        return subprocess.Popen(command, cwd=self.folder, env=env, **streams, **options)

    def run(self, *arguments, expect=0, timeout=240, **options):
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            process = self._start([self.program, *arguments], out.fileno(), err.fileno(), **options)
            try:
                code = process.wait(timeout)
            finally:
                process.kill()
            out.seek(0)
            err.seek(0)
            done = subprocess.CompletedProcess(process.args, code, out.read(), err.read())
        assert done.returncode == expect, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def lines(self, *arguments, **options):
        """Every line of a `--json` command."""
        return list(map(json.loads, self.run(*arguments, "--json", **options).stdout.splitlines()))

    def start(self, *arguments, program=None, env=os.environ):
        """Start a command whose output goes to a file, which can't fill up as a pipe would."""
        output = self.folder / f"output-{len(self.started)}"
        with output.open("w") as file:
            process = self._start([program or self.program, *arguments], file.fileno(), 2, env)
        process.summary = lambda: json.loads(output.read_text().splitlines()[-1])
        self.started.append(process)
        return process

    def open(self, name):
        return RunDirectory.open(self.folder / "runs" / name)

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def forks(_cache_outside_home):
    with closing(ForkServer()) as server:
        yield server


@pytest.fixture
def shell(tmp_path, forks):
    shell = Shell(tmp_path, forks)
    yield shell
    shell.close()


@pytest.fixture(scope="session")
def trained(tmp_path_factory, forks):
    """A shell whose folder holds the finished run `done`. Tests must not change that run."""
    shell = Shell(tmp_path_factory.mktemp("trained"), forks)
    # From scratch, so that a run which must equal this one has other hashes and addresses.
    # And with coachbox's own cache, not the tests'.
    plain = os.environ | {"JAX_COMPILATION_CACHE_DIR": ""}
    shell.output = Shell(shell.folder).lines("train", "tiny.yaml", "--run-name", "done", env=plain)
    return shell


@pytest.fixture
def workspace(capfd):
    with Workspace(capfd) as workspace:
        yield workspace


@pytest.fixture
def run(tmp_path):
    """An empty run."""
    return RunDirectory.create(tmp_path / "runs", "empty", "ppo", {}, {})


@pytest.fixture
def chat_server():
    """An OpenAI-compatible server on loopback. See `support/chat_server.py`."""
    with ChatServer() as server:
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
            time.sleep(0.04)
        return result

    return wait


@pytest.fixture
def events_of():
    """All of a run's events, or those of one kind."""

    def read(run, kind=None):
        events = map(parse_event, read_lines(run.events))
        return [event for event in events if kind in (None, event.kind)]

    return read


@pytest.fixture(scope="session")
def programs():
    """Skip a test unless these programs are installed. Under `.ci/run` it fails instead."""

    def require(*names):
        missing = pytest.fail if os.environ.get("COACHBOX_TEST_EXTRAS_REQUIRED") else pytest.skip
        for name in names:
            if not find_program(name):
                missing(f"{name} is not installed. `.ci/run` installs it and runs this test.")

    return require


@pytest.fixture
def extra():
    """Import an optional library. Without it the test is skipped, or in CI fails."""
    required = os.environ.get("COACHBOX_TEST_EXTRAS_REQUIRED")
    return importlib.import_module if required else pytest.importorskip
