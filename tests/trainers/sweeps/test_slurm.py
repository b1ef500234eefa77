"""`sweep --on slurm`, on a real Slurm."""

import os
import signal
import subprocess

import pytest

from coachbox.runlog import Follower
from coachbox.runlog.storage.slurm import slurm_job_of
from support.slurm_cluster import PROGRAMS, slurm_cluster
from support.sweeps import WAITING, last_state, runs_in, states

ON_SLURM = ("--on", "slurm", "--slurm", "partition=main", "--slurm", "timeout_min=30")


@pytest.fixture(autouse=True)
def _cluster(programs, monkeypatch, sweeping):
    programs(*PROGRAMS)
    with slurm_cluster() as config:
        monkeypatch.setenv("SLURM_CONF", config)
        yield


def slurm(*command):
    return subprocess.check_output(command, text=True)


def test_a_requeued_and_a_killed_job_end_as_they_would_here(shell, until, events_of):
    command = ("sweep", "tiny.yaml", "--name", "s", "--seeds", "1-3", "--jobs", 2)
    command += ("--grid", "learning_rate=1e-3,3e-3", "--total-timesteps", 256 * 150)
    command += ("--set", "eval_interval=1000", "--set", "save_interval=20")
    watcher = shell.start(*command, *ON_SLURM, "--json")
    hits = {
        "0.001-seed1": lambda run: slurm("scontrol", "requeue", slurm_job_of(run).id),
        "0.003-seed1": lambda run: os.kill(events_of(run, "started")[0].pid, signal.SIGKILL),
    }
    while hits:
        for name in list(hits):
            path = shell.folder / f"runs/s-learning_rate={name}"
            if path.exists() and "checkpoint" in Follower(run := shell.open(path.name)).view.saved:
                hits.pop(name)(run)
        assert watcher.poll(0.05) is None
    runs = runs_in(shell.folder / "runs")
    assert (
        len({slurm_job_of(run).id.partition("_")[0] for run in runs if "seed1" not in run.name})
        == 1
    )
    assert watcher.wait(timeout=600) == 0
    assert sorted(len(events_of(run, "started")) for run in runs) == [1, 1, 1, 1, 2, 2]

    here = shell.lines(*command, "--runs-dir", "here")[-1]
    assert watcher.summary() | {"sweep_dir": ""} == here | {"sweep_dir": ""}
    assert (here["status"], here["finished"]) == ("finished", 6)
    assert list(map(last_state, runs)) == list(map(last_state, runs_in(shell.folder / "here")))


def test_at_slurms_warning_a_job_saves_and_is_requeued_without_its_sweep(shell, until, events_of):
    watcher = shell.start(
        "sweep", "tiny.yaml", "--name", "s", "--total-timesteps", "1e9", *ON_SLURM
    )
    until(lambda: states(shell) == ["running"])
    run = shell.open("s-seed0")
    job = slurm_job_of(run).id
    os.kill(events_of(shell.open("s"), "started")[0].pid, signal.SIGTERM)
    assert watcher.wait(timeout=120) == 143
    until(lambda: Follower(run).view.step)
    slurm("scancel", "--signal=USR2", job)
    [ended] = until(lambda: events_of(run, "ended"))
    assert "out of time" in ended.summary.reason
    [rewound] = until(lambda: events_of(run, "rewound"))
    assert (rewound.step, slurm_job_of(run).id) == (ended.summary.steps, job)
    shell.run("stop", "s")
    until(lambda: not slurm("squeue", "--noheader"))
    assert states(shell) == ["stopped"]


def test_the_queues_states_show_and_stop_cancels(shell, until):
    command = ("sweep", *WAITING, "--name", "w", "--seeds", "1-3", "--jobs", 1, *ON_SLURM)
    watcher = shell.start(*command)
    until(lambda: states(shell) == ["waiting", "queued", "queued"])
    watcher.send_signal(signal.SIGINT)
    assert watcher.wait(timeout=120) == 130
    assert "is pending (JobArrayTaskLimit)" in shell.lines("runs")[2]["queue"]
    assert "is queued: Slurm job" in shell.run("resume", "w-seed3", expect=1).stderr
    shell.run("stop", "w-seed3")
    assert len(slurm("squeue", "--noheader", "--array").splitlines()) == 2
    shell.run("stop", "w")
    assert states(shell) == ["stopped"] * 3
    until(lambda: not slurm("squeue", "--noheader"))


def test_a_run_of_two_processes_goes_through(shell, events_of):
    summary = shell.lines("sweep", "tiny.yaml", "--set", "num_processes=2", *ON_SLURM)[-1]
    assert summary["finished"] == 1
    assert "2 x CPU" in events_of(shell.open("tiny-sweep-seed0"), "planned")[0].subject


def test_what_slurm_refuses_is_told_in_its_words(shell):
    done = shell.run("sweep", "tiny.yaml", "--on", "slurm", "--slurm", "partition=none", expect=2)
    assert "invalid partition" in done.stderr
    assert states(shell) == ["failed"]
    assert "mend the cause, and repeat the command" in done.stdout
    shell.run("sweep", "tiny.yaml", *ON_SLURM)
    assert states(shell) == ["finished"]


def test_a_job_that_is_cancelled_while_it_waits_is_stopped(shell, until):
    watcher = shell.start("sweep", "quick.yaml", *ON_SLURM, "--slurm", "begin=now+600", "--json")
    until(lambda: states(shell) and slurm_job_of(shell.open("quick-sweep-seed0")))
    slurm("scancel", "--me")
    assert (watcher.wait(timeout=120), states(shell)) == (0, ["stopped"])
