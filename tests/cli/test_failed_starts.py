"""A start that fails leaves no run behind, and one that has done any work is never deleted."""

from pathlib import Path

import pytest

from coachbox.configs import load_config
from coachbox.runlog.records import events
from coachbox.runlog.steering import commands
from coachbox.runlog.storage.checkpoints import Header, checkpoint_path, write_checkpoint
from coachbox.runlog.storage.ledger import Settled
from coachbox.runlog.storage.removal import discard_failed_start
from coachbox.trainers.host import train
from coachbox.trainers.host.launch.serving import create_run, serve, take_run

TYPO = ("tiny.yaml", "--set", "env_id=CartPol-v1")


@pytest.mark.parametrize("flags", [(), ("--seeds", "1,2"), ("--resume-if-exists",)])
def test_a_mistyped_environment_leaves_no_run(shell, flags):
    done = shell.run("train", *TYPO, "--run-name", "r", *flags, expect=1)
    assert "CartPol" in done.stderr
    assert "no run was kept" in done.stdout
    assert list(Path("runs").iterdir()) == []


def test_nor_does_one_from_python(shell):
    summary = train(load_config("tiny.yaml", ["env_id=CartPol-v1"]))
    assert (summary.status, list(Path("runs").iterdir())) == ("failed", [])


@pytest.mark.parametrize("flags", [(), ("--resume-if-exists",)])
def test_one_that_failed_unseen_makes_way_for_the_corrected_command(shell, flags):
    config = load_config("tiny.yaml", ["env_id=CartPol-v1"])
    assert serve(take_run(create_run(config, Path("runs"), "r"))).exit_code == 1
    assert shell.lines("train", "tiny.yaml", "--run-name", "r", *flags)[-1]["status"] == "finished"


@pytest.mark.parametrize(
    "work",
    [
        None,
        events.Metrics(step=1),
        Settled(id="1", actual=events.Usage(llm_calls=1)),
        commands.Answer(ask_id="1", value="a"),
        commands.Edit(name="critique"),
        Header(step=5, config={}),
    ],
)
def test_only_a_run_without_steps_calls_or_input_counts_as_a_failed_start(work):
    run = create_run(load_config("cartpole-ppo"), Path("runs"), "r")
    summary = events.Summary(status="failed", run_dir="", steps=0)
    history = [events.Rewound(step=0), events.Ended(summary=summary, exit_code=2)]
    if isinstance(work, commands.Edit):
        commands.send(run, work)
    elif isinstance(work, events.Metrics):
        history.insert(0, work)
    elif isinstance(work, Header):
        write_checkpoint(checkpoint_path(run.checkpoints, 5, ".flax_model"), work, b"")
    elif work:
        run.ledger.write_text(f"{work.model_dump_json()}\n")
    run.events.write_text("".join(f"{event.model_dump_json()}\n" for event in history))
    assert discard_failed_start(run.path) is (work is None)
    assert run.path.exists() is (work is not None)
