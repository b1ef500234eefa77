"""Steering the actor-learner loop, in a run of two processes."""

import json
import socket
from pathlib import Path

from coachbox.runlog import Follower
from coachbox.runlog.storage.directory import is_run


def test_two_processes_take_a_new_rate_and_keep_in_step(lab, shell, until, monkeypatch, events_of):
    settings = lab.values("HostClimb", num_processes=2, local_num_envs=16, num_env_workers=0)
    settings |= {"total_timesteps": 10**9, "device": "cpu", "anneal_lr": False, "log_interval": 1}
    Path("two.json").write_text(json.dumps(settings))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    both = []
    for place in "01":
        with monkeypatch.context() as patch:
            patch.setenv("COACHBOX_COORDINATOR", address)
            patch.setenv("COACHBOX_PROCESS_ID", place)
            both.append(shell.start("train", "two.json", "--run-name", "two", "--json"))
    until(lambda: is_run(Path("runs/two")) and Follower(shell.open("two")).view.step)
    run = shell.open("two")

    shell.run("set", "two", "learning_rate=1e-5")
    assert "Evaluation" in shell.run("score", "two").stdout
    assert "new process" in shell.run("set", "two", "ent_coef=0.123", expect=1).stderr
    until(lambda: events_of(run, "metrics")[-1].values.get("charts/learning_rate") == 1e-5)
    shell.run("stop", "two")
    assert [process.wait(120) for process in both] == [0, 0]
