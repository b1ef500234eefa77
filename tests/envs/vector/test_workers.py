import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from coachbox.configs import ConfigError
from coachbox.envs import EnvError, ExternalEnv, create_vector_env

pytestmark = pytest.mark.slow

FILE = Path(__file__).with_name("faulty.py")
CALM, BAD = np.array([[0], [0]]), np.array([[0], [1]])


def start(fault="", workers=2, timeout=60):
    config = ExternalEnv(env_id=f"{FILE}:Faulty", env_kwargs={"fault": fault, "child": workers > 0})
    return closing(create_vector_env(config, 2, workers=workers, timeout=timeout))


def at(mark):
    lines = FILE.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))
    return f"at {FILE}, line {number}"


def pids():
    """Of each worker, its guard and its environment's child."""
    return Path("pids").read_text().split()


def all_gone():
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids())], capture_output=True)
    return all(state.startswith(b"Z") for state in states.stdout.split())


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("raise", f"failed {at('raise')}: ValueError: the wheel came off."),
        ("quit", f"failed {at('quit')}: SystemExit: bye."),
        ("exit", "exited with code 7."),
        ("fork and exit", "exited with code 7."),
        ("segfault", f"was killed by SIGSEGV {at('segfault')}."),
        ("hang", f"hung {at('hang')}: no answer in 2 s. If it is only slow, raise env_timeout."),
        ("reward", "gave a reward of nan. It must be finite."),
        ("observation", "gave an observation of inf. It must be finite."),
    ],
    ids=lambda value: value[:14],
)
def test_a_failure_is_told_in_a_line_and_leaves_no_process(fault, told, until):
    with start(fault, workers=1, timeout=2 if fault == "hang" else 60) as envs:
        envs.reset(0)
        with pytest.raises(EnvError) as caught:
            envs.step(BAD)
        assert str(caught.value) == f"{FILE}:Faulty {told}"
        if " at " in told:
            assert "in step" in caught.value.__notes__[0]
        until(all_gone)


def test_one_failure_ends_the_other_workers(until):
    with start("exit") as envs:
        envs.reset(0)
        with pytest.raises(EnvError):
            envs.step(BAD)
        until(all_gone)


def test_a_failure_in_this_thread_is_told_alike():
    with start("raise", workers=0) as envs:
        envs.reset(0)
        with pytest.raises(EnvError, match=at("raise")) as caught:
            envs.step(BAD)
    assert isinstance(caught.value.__cause__, ValueError)


def test_a_failure_to_start_keeps_its_kind(until):
    with pytest.raises(ConfigError, match="Did you mean Pendulum-v1"):
        create_vector_env(ExternalEnv(env_id="Pendulum-v9"), 1)
    with pytest.raises(EnvError, match="exited with code 4"):
        start("start", workers=1)
    until(all_gone)


def test_workers_load_no_jax_print_to_stderr_and_close_their_environments(capfd, until):
    Path("numpy.py").write_text("raise SystemExit('the working folder hid a package')")
    with start() as envs:
        assert not envs.reset(0).observations.any()
    assert Path("closed").exists()
    output = capfd.readouterr()
    assert (output.out, output.err.count("made\n"), output.err.count("made natively")) == ("", 2, 2)
    until(all_gone)


def test_signals_to_the_whole_job_leave_the_workers_running():
    with start() as envs:
        envs.reset(0)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            for guard in pids()[1::3]:
                os.killpg(int(guard), number)
            envs.step(CALM)


def test_closing_from_another_thread_ends_a_hung_step(until):
    with ThreadPoolExecutor() as threads, start("hang", timeout=600) as envs:
        envs.reset(0)
        stepping = threads.submit(envs.step, BAD)
        until(Path("hanging").exists)
        envs.close()
        with pytest.raises(EnvError, match="was closed"):
            stepping.result(timeout=30)
    until(all_gone)


def test_a_hung_worker_and_its_child_die_with_a_parent_that_is_killed(until):
    program = (
        "from coachbox.envs import ExternalEnv, create_vector_env\n"
        f"config = ExternalEnv(env_id='{FILE}:Faulty', env_kwargs=dict(fault='hang', child=True))\n"
        "envs = create_vector_env(config, 1); envs.reset(0); envs.step([[1]])"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        try:
            until(Path("hanging").exists)
            os.kill(int(pids()[1]), signal.SIGTERM)
            assert not all_gone()
        finally:
            parent.kill()
    until(all_gone)


def test_a_script_without_a_main_guard_does_not_start_workers_forever():
    Path("train.py").write_text(
        "import gymnasium\n"
        "from coachbox.envs import ExternalEnv, create_vector_env\n"
        "def make(): return gymnasium.make('CartPole-v1')\n"
        "create_vector_env(ExternalEnv(env_id=make), 1)\n"
    )
    done = subprocess.run([sys.executable, "train.py"], capture_output=True, text=True, timeout=120)
    assert '__name__ == "__main__"' in done.stderr
