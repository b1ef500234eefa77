"""`train` and `resume`, with real PPO on a few pistons."""

import json
import os
import shutil
import signal

import imageio.v3 as imageio
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from coachbox.runlog import Follower
from coachbox.runlog.storage.checkpoints import list_checkpoints, read_checkpoint

ENDLESS = ("--total-timesteps", "1e9")


def final_state(run):
    return read_checkpoint(list_checkpoints(run.checkpoints)[0]).state


@pytest.fixture
def reach(shell, until):
    def wait(name, step):
        until((shell.folder / "runs" / name).exists)
        until(lambda: Follower(shell.open(name)).view.step >= step)
        return shell.open(name)

    return wait


@pytest.fixture
def copied(trained, shell):
    """A copy of the finished run, in this test's folder."""
    shutil.copytree(trained.folder / "runs", shell.folder / "runs")
    return shell.open("done")


def test_json_ends_with_the_summary_of_the_contract(trained):
    summary, run = trained.output[-1], trained.open("done")
    assert summary.keys() == {
        "status",
        "run_dir",
        "steps",
        "steps_per_second",
        "score",
        "score_interval",
        "verdict",
        "baseline_score",
    }
    assert (summary["status"], summary["steps"]) == ("finished", 2048)
    assert summary["run_dir"] == str(run.path)
    scores = [line for line in trained.output if line.get("kind") == "evaluated"]
    assert [line["role"] for line in scores] == ["baseline", "periodic", "final"]
    assert (scores[0]["score"], scores[-1]["score"]) == (
        summary["baseline_score"],
        summary["score"],
    )


def test_a_run_leaves_checkpoints_a_gif_tensorboard_logs_and_its_provenance(trained):
    run = trained.open("done")
    assert [read_checkpoint(path).header.step for path in list_checkpoints(run.checkpoints)] == [
        2048,
        1536,
        768,
    ]
    assert len(imageio.imread(run.media / "final.gif", index=None)) > 1
    board = EventAccumulator(str(run.tensorboard)).Reload()
    assert [point.step for point in board.Scalars("losses/policy_loss")] == list(
        range(256, 2049, 256)
    )
    assert {"charts/episodic_return", "charts/SPS", "eval/score"} <= set(board.Tags()["scalars"])
    provenance = run.manifest.provenance
    assert provenance["command"][1:3] == ["train", "tiny.yaml"]
    assert {"jax", "pettingzoo"} <= provenance["packages"].keys()
    assert "tiny.yaml" in provenance["sha256"]
    assert os.listdir(os.path.join(os.environ["XDG_CACHE_HOME"], "coachbox", "jax"))  # noqa: PTH118, PTH208


def test_a_killed_and_resumed_run_equals_an_unbroken_one_bit_for_bit(shell, reach):
    train = ("train", "tiny.yaml", "--total-timesteps", 256 * 200, "--set", "eval_interval=20")
    unbroken = shell.lines(*train, "--run-name", "unbroken")[-1]

    host = shell.start(*train, "--run-name", "broken")
    run = reach("broken", 256 * 20)
    host.kill()
    host.wait()
    assert Follower(run).state == "dead"
    assert shell.lines("attach", "broken")[-1]["status"] == "failed"

    host = shell.start("resume", "broken", "--json")
    reach("broken", Follower(run).view.step + 256 * 20)
    host.send_signal(signal.SIGTERM)
    assert (host.wait(), host.summary()["status"]) == (143, "stopped")

    resumed = shell.lines(*train, "--run-name", "broken", "--resume-if-exists")[-1]
    assert final_state(run) == final_state(shell.open("unbroken"))
    assert resumed["score"] == unbroken["score"]
    assert resumed["baseline_score"] == unbroken["baseline_score"]


def test_another_seed_gives_another_result_and_tb_dir_gets_a_copy(trained, shell):
    flags = ("--seed", 1, "--set", "tb_dir=boards", "--set", "log_interval=3")
    said = shell.run("train", "tiny.yaml", *flags).stdout
    assert "tiny-seed1 finished at step 2,048" in said
    assert "steps/s" in said
    assert final_state(shell.open("tiny-seed1")) != final_state(trained.open("done"))
    board = EventAccumulator(str(shell.folder / "boards/tiny-seed1")).Reload()
    assert [point.step for point in board.Scalars("losses/entropy")] == [768, 1536, 2048]


def test_one_command_can_be_requeued_until_it_is_done(shell):
    job = ("train", "tiny.yaml", "--resume-if-exists", "--max-time")
    first = shell.lines(*job, "0.1s")[-1]
    assert (first["status"], first["reason"]) == ("stopped", "--max-time is up")
    second = shell.lines(*job, "1h")[-1]
    assert (second["status"], second["run_dir"]) == ("finished", first["run_dir"])
    events = shell.open("tiny-seed0").events.read_bytes()
    assert shell.lines(*job, "1h") == [second]
    assert shell.open("tiny-seed0").events.read_bytes() == events


def test_a_requeue_keeps_later_changes_and_refuses_to_pass_for_another_run(copied, shell):
    job = ("train", "tiny.yaml", "--run-name", copied.name, "--resume-if-exists")
    error = shell.run(*job, "--set", "learning_rate=1e-5", expect=1).stderr
    assert "was started with learning_rate 0.003, not 1e-05" in error
    assert (
        "counts from the start"
        in shell.run("resume", copied.name, "--total-timesteps", "256", expect=1).stderr
    )
    further = shell.lines("resume", copied.name, "--total-timesteps", "2304")[-1]
    assert shell.lines(*job) == [further]
    assert copied.read_config()["total_timesteps"] == 2304


def test_a_name_in_use_is_never_overwritten(copied, shell):
    before = copied.events.read_bytes()
    taken = ("train", "tiny.yaml", "--run-name", "done")
    assert "exists already" in shell.run(*taken, expect=1).stderr
    assert (
        "was started with seed 0, not 5"
        in shell.run(*taken, "--resume-if-exists", "--seed", 5, expect=1).stderr
    )
    assert copied.events.read_bytes() == before


def test_a_copied_run_can_be_trained_further_with_new_settings(copied, shell):
    changes = ("--set", "learning_rate=0.125", "--set", "anneal_lr=false")
    summary = shell.lines("resume", "done", "--total-timesteps", 2560, *changes)[-1]
    assert (summary["steps"], summary["run_dir"]) == (2560, str(copied.path))
    view = Follower(copied).view
    assert view.series["charts/learning_rate"].values[-2:] == (0.125, 0.125)
    assert "Changed total_timesteps from 2048 to 2560" in [line.text for line in view.log]
    assert json.loads(copied.config.read_text())["learning_rate"] == 0.125


def test_a_paused_run_stays_in_its_process_and_takes_new_settings(shell, reach, events_of):
    host = shell.start("train", "tiny.yaml", "--run-name", "live", *ENDLESS, "--json")
    run = reach("live", 256)
    assert "already running" in shell.run("resume", "live", expect=1).stderr
    shell.run("pause", "live")
    assert "a new process" in shell.run("resume", "live", "--device", "auto", expect=1).stderr
    end = Follower(run).view.step + 512

    summary = shell.lines("resume", "live", "--set", f"total_timesteps={end}")[-1]
    assert (summary["status"], summary["steps"]) == ("finished", end)
    assert (host.wait(), host.summary()) == (0, summary)
    assert len(events_of(run, "started")) == 1


def test_a_loss_that_is_not_finite_fails_the_run_and_spares_its_checkpoints(copied, shell):
    before = final_state(copied)
    flags = ("--total-timesteps", 4096, "--set", "learning_rate=1e38")
    done = shell.run("resume", "done", *flags, "--json", expect=3)
    assert "lower learning_rate" in done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["status"] == "failed"
    assert final_state(copied) == before


def test_a_device_that_is_not_there_is_exit_code_two(shell):
    done = shell.run("train", "tiny.yaml", "--device", "gpu:99", expect=2)
    assert "Device gpu:99 is not available" in done.stderr
