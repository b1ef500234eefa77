"""Several CPU devices, and several processes on loopback."""

import atexit
import json
import os
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

from coachbox.runlog import Follower
from coachbox.runlog.storage.checkpoints import read_checkpoint
from coachbox.runlog.storage.directory import is_run
from coachbox.trainers.errors import OutsideError
from coachbox.trainers.ppo.distributed.cluster import failing_alone

RECURRENT = {"shared_layers": [8], "rnn": "gru", "rnn_size": 8}


def places(count):
    """The environment variables of each of some processes that meet on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    return [{"COACHBOX_COORDINATOR": address, "COACHBOX_PROCESS_ID": str(n)} for n in range(count)]


def gradients(shell, settings):
    """What each process of a run finds."""
    script, count = Path(__file__).with_name("gradient.py"), settings.get("num_processes", 1)
    command = [script, json.dumps(settings)]
    processes = [
        shell.start(*command, f"{n}.npz", program=sys.executable, env=os.environ | place)
        for n, place in enumerate(places(count))
    ]
    assert [process.wait(240) for process in processes] == [0] * count
    return [dict(np.load(f"{n}.npz")) for n in range(count)]


@pytest.mark.parametrize(
    ("probe", "changes", "splits"),
    [
        ("Cue", {"agent": RECURRENT}, [{"learner_device_ids": [0, 1]}]),
        ("Duel", {}, [{"learner_device_ids": [1, 0]}, {"num_processes": 2, "local_num_envs": 16}]),
        (
            "HostClimb",
            {"num_env_workers": 0},
            [{"learner_device_ids": [0, 1], "actor_device_ids": [2]}],
        ),
    ],
    ids=["recurrent", "game", "actor-learner"],
)
def test_several_devices_or_processes_give_the_gradient_of_one(lab, shell, probe, changes, splits):
    settings = lab.values(probe, device="cpu", num_minibatches=1, max_grad_norm=1e9, **changes)
    settings |= {"normalize_observations": True, "normalize_rewards": True}
    [alone] = gradients(shell, settings)
    assert abs(alone["gradient"]).max() > 0.01
    for split in splits:
        for found in gradients(shell, settings | split):
            assert (found["devices"], found["gathers"]) == (2, False)
            np.testing.assert_allclose(found["gradient"], alone["gradient"], atol=1e-5)


@pytest.fixture
def start_both(shell):
    def start(*arguments):
        return [shell.start(*arguments, "--json", env=os.environ | place) for place in places(2)]

    return start


def test_two_processes_are_one_run_that_stops_and_resumes(lab, shell, start_both, until):
    settings = lab.values("HostClimb", num_processes=2, local_num_envs=16, num_env_workers=0)
    Path("two.json").write_text(json.dumps(settings | {"total_timesteps": 10**9, "device": "cpu"}))
    both = start_both("train", "two.json", "--run-name", "two")
    until(lambda: is_run(Path("runs/two")) and Follower(shell.open("two")).view.step)
    for process in both:  # As Slurm does.
        process.send_signal(signal.SIGTERM)
    assert [process.wait(120) for process in both] == [143, 0]
    steps = both[0].summary()["steps"]

    both = start_both("resume", "two", "--total-timesteps", steps + 512)
    assert [process.wait(240) for process in both] == [0, 0]
    assert (both[0].summary()["status"], both[0].summary()["steps"]) == ("finished", steps + 512)
    assert [path.name for path in Path("runs").iterdir()] == ["two"]


def test_the_host_says_so_when_another_process_dies(lab, shell, start_both, until):
    settings = lab.values("Duel", num_processes=2, local_num_envs=16, total_timesteps=10**9)
    Path("two.json").write_text(json.dumps(settings | {"device": "cpu"}))
    host, other = start_both("train", "two.json", "--run-name", "two")
    until(lambda: is_run(Path("runs/two")) and Follower(shell.open("two")).view.step)
    other.kill()
    assert host.wait(90) == 3
    assert "Another process of this run has ended" in host.summary()["reason"]
    assert list(shell.open("two").checkpoints.glob("step-*"))


def test_the_host_saves_when_a_collective_never_returns(lab, shell, until):
    """A frozen process closes no connection, so gloo waits for it as NCCL does for a dead one."""
    settings = lab.values("Duel", num_processes=2, local_num_envs=16, total_timesteps=10**9)
    Path("two.json").write_text(json.dumps(settings | {"device": "cpu", "save_interval": 10**6}))
    Path("impatient.py").write_text(
        "from coachbox.cli.main import main\n"
        "from coachbox.trainers.ppo.distributed import heartbeats\n"
        "if __name__ == '__main__':\n"
        "    heartbeats.SILENCE_SECONDS = 8\n"
        "    main()"
    )
    command = ["impatient.py", "train", "two.json", "--run-name", "two", "--json"]
    host, other = (
        shell.start(*command, program=sys.executable, env=os.environ | place) for place in places(2)
    )
    until(lambda: is_run(Path("runs/two")) and Follower(shell.open("two")).view.step)
    other.send_signal(signal.SIGUSR1)  # Slurm's warning reaches every process, and ends none.
    other.send_signal(signal.SIGSTOP)
    assert host.wait(120) == 3
    summary = host.summary()
    assert "Process 1 was silent" in summary["reason"]
    [saved] = shell.open("two").checkpoints.glob("step-*")
    assert read_checkpoint(saved).header.step == summary["steps"] > 0
    other.send_signal(signal.SIGCONT)
    assert other.wait(120) not in (0, -signal.SIGUSR1)


@pytest.mark.parametrize(
    ("cause", "lost"),
    [("invalid usage. Duplicate GPU detected", False), ("remote process exited", True)],
)
def test_an_error_of_nccl_shows_its_cause(monkeypatch, cause, lost):
    monkeypatch.setattr(atexit, "register", lambda *_: None)
    with pytest.raises(OutsideError, match=cause) as caught, failing_alone():
        raise RuntimeError(f"INTERNAL: NCCL operation ncclGroupEnd() failed:\n{cause}")
    assert ("Another process" in str(caught.value)) == lost


def test_a_process_that_does_not_know_its_place_says_what_to_set(shell):
    said = shell.run("train", "cartpole-ppo", "--set", "num_processes=2", expect=1).stderr
    assert "COACHBOX_PROCESS_ID from 0 to 1" in said
    assert not Path("runs").exists()
