"""Whole runs of both loops, as a user starts them."""

import json
import os
import shutil
import signal
from pathlib import Path

import jax
import numpy as np
import psutil
import pytest
from flax.serialization import msgpack_restore
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from coachbox.configs import ConfigError, load_config
from coachbox.runlog.storage.checkpoints import list_checkpoints, read_checkpoint
from coachbox.trainers import ppo
from coachbox.trainers.host import train
from coachbox.trainers.ppo.loops.actor_learner import ActorLearnerLoop

pytestmark = pytest.mark.slow

SHORT = {"total_timesteps": 6 * 256, "log_interval": 2, "eval_episodes": 4, "score_episodes": 4}


@pytest.fixture
def write(lab):
    def write(probe, env_kwargs=None, **changes):
        Path("probe.json").write_text(json.dumps(lab.values(probe, env_kwargs, **SHORT | changes)))
        return "probe.json"

    return write


def weights(run):
    latest = list_checkpoints(Path("runs", run, "checkpoints"))[0]
    return msgpack_restore(read_checkpoint(latest).state)["params"]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("in_workers", [True, False])
def test_the_actor_learner_loop_gives_one_result_however_slow_its_environments(write, in_workers):
    settings = {"num_actor_threads": 2, "local_num_envs": 16, "act_in_workers": in_workers}
    for name, delay in ("fast", 0), ("slow", 0.0003):
        config = load_config(write("HostClimb", {"delay": delay}, **settings))
        summary = train(config, run_name=name)
        assert (summary.status, summary.steps) == ("finished", 6 * 256)
    jax.tree.map(np.testing.assert_array_equal, weights("fast"), weights("slow"))


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, [0, 0, 1, 2]), ({"policy_lag": 0}, [0, 1, 2, 3])]
)
def test_each_rollout_is_played_by_weights_as_old_as_the_lag(lab, settings, expected):
    values = lab.values("HostClimb", num_env_workers=0, total_timesteps=1024, **settings)
    config = ppo.TrainingConfig(**values)
    loop, states, rollouts = ActorLearnerLoop(config, lambda: None), [], []
    try:
        state = loop.start(ppo.create_state(config, loop.env), lambda: None)
        program = loop._program
        loop._program = lambda state, played: rollouts.append(played) or program(state, played)
        for _ in range(4):
            states.append(state)
            state, _ = loop.update(state)
    finally:
        loop.close()

    def played_by(steps, state):
        sight = state.agent.inputs(jax.tree.map(lambda leaf: leaf[0], steps.sight), {})
        return np.allclose(state.agent.predict(state.params, sight)[0].values, steps.values[0])

    players = [[played_by(one.steps, state) for state in states].index(True) for one in rollouts]
    assert players == expected


@pytest.mark.parametrize(
    ("fails", "at", "in_workers", "cause"),
    [
        ("raises", 30, True, "OSError: the simulator is gone"),
        ("dies", 30, False, "was killed by SIGKILL"),
        ("hangs", 30, True, "hung at "),
        ("dies", 1, True, "was killed by SIGKILL"),
    ],
    ids=["raises", "dies", "hangs", "dies at once"],
)
def test_a_failing_environment_ends_the_run_with_its_cause_and_it_resumes(
    shell, write, until, fails, at, in_workers, cause
):
    Path("armed").touch()
    config = write(
        "HostClimb", {"fails": fails, "at": at}, env_timeout=5, act_in_workers=in_workers
    )
    done = shell.run("train", config, "--run-name", "r", expect=3)
    assert cause in done.stderr
    until(lambda: gone(int(Path("worker").read_text())))
    if at == 1:
        assert "no run was kept" in done.stdout
        return
    [saved] = list_checkpoints(shell.open("r").checkpoints)
    assert read_checkpoint(saved).header.step == (at - 1) // 8 * 256
    if fails == "raises":
        Path("armed").unlink()
        assert shell.lines("resume", "r")[-1]["steps"] == 6 * 256


def test_an_environment_that_dies_in_an_evaluation_does_not_take_the_host_with_it(shell, write):
    done = shell.run("train", write("Homesick", eval_interval=2), "--run-name", "r", expect=3)
    assert "exited with code 7" in done.stderr
    assert "seed 2000000000" in done.stderr
    assert weights("r")


def test_a_stop_does_not_wait_for_a_hung_environment_and_leaves_no_process(shell, write, until):
    Path("armed").touch()
    host = shell.start("train", write("HostClimb", {"fails": "hangs", "at": 30}), "--json")
    until(Path("worker").exists)
    children = [child.pid for child in psutil.Process(host.pid).children(recursive=True)]
    host.send_signal(signal.SIGTERM)
    assert (host.wait(120), host.summary()["status"]) == (143, "stopped")
    assert len(children) >= 2
    until(lambda: all(map(gone, children)))


@pytest.mark.parametrize(
    ("probe", "advice"),
    [("Poisoned", "no longer finite after step 768"), ("Greedy", "Out of memory")],
)
def test_a_bad_update_ends_with_advice_and_the_last_good_checkpoint(shell, write, probe, advice):
    config = write(probe, save_interval=1, num_env_workers=0)
    assert advice in shell.run("train", config, "--run-name", "r", expect=3).stderr
    assert list_checkpoints(shell.open("r").checkpoints)[0].stem == "step-000000000768"
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(weights("r")))


def test_a_game_keeps_its_best_and_latest_checkpoints_and_its_tags(write, events_of, shell):
    changes = {"eval_interval": 2, "save_interval": 1, "keep_checkpoints": 2, "eval_episodes": 16}
    changes |= {"num_env_workers": 3, "policy_lag": 0}
    assert train(load_config(write("Duel", **changes)), run_name="r").status == "finished"
    run = shell.open("r")
    assert [one.message for one in events_of(run, "log")] == [
        "num_env_workers has no effect in the fused loop.",
        "policy_lag has no effect in the fused loop.",
    ]
    names = sorted(path.stem for path in run.checkpoints.iterdir())
    assert names == ["best", "step-000000001280", "step-000000001536"]
    periodic = [one.score for one in events_of(run, "evaluated") if one.role == "periodic"]
    assert len(periodic) == 2
    best = read_checkpoint(run.checkpoints / "best.flax_model").header
    assert best.metrics["eval/score"] >= max(periodic)

    board = EventAccumulator(str(run.tensorboard), size_guidance={"tensors": 0}).Reload()
    losses = [
        "policy_loss",
        "value_loss",
        "entropy",
        "approx_kl",
        "clip_fraction",
        "explained_variance",
    ]
    charts = ["win_rate", "SPS", "learning_rate", "episodic_return", "episodic_length"]
    assert {*(f"losses/{n}" for n in losses), *(f"charts/{n}" for n in charts)} <= set(
        board.Tags()["scalars"]
    )
    table = board.Tensors("hyperparameters/text_summary")[0].tensor_proto.string_val[0]
    assert b"|learning_rate|0.02|" in table
    assert board.PluginTagToContent("hparams")


def test_a_run_starts_from_a_checkpoint_and_does_not_need_it_again(write, shell):
    settings = {"total_timesteps": 30 * 256, "score_episodes": 40, "normalize_observations": True}
    first = train(load_config(write("Huge", normalize_rewards=True, **settings)), run_name="first")
    assert first.baseline_score < 700 < 900 < first.score
    config = load_config("probe.json", ["checkpoint=first", "total_timesteps=256"])
    second = train(config, run_name="second")
    assert (second.baseline_score, second.steps) == (first.score, 256)

    unfit = train(load_config("probe.json", ["checkpoint=runs/first", "agent.actor_layers=[3]"]))
    assert "other observations, actions or layers" in unfit.reason
    unfit = train(load_config("probe.json", ["checkpoint=runs/first", "agent.activation=relu"]))
    assert "needs agent.activation: tanh" in unfit.reason
    shutil.rmtree("runs/first")
    with pytest.raises(ConfigError, match="checkpoint: Can't read"):
        train(config, run_name="third")
    assert not Path("runs/third").exists()
    assert shell.lines("resume", "second", "--total-timesteps", 512)[-1]["steps"] == 512


@pytest.mark.parametrize(
    "assignments",
    [
        ["env_id=pettingzoo:butterfly/pistonball-v6", "env_kwargs={n_pistons: 4, max_cycles: 5}",
         "image_size=[12, 6]", "grayscale=true", "frame_stack=2", "agent=simple_cnn_agent"],
        ["env_id=pettingzoo:classic/tictactoe-v3", "agent.rnn=gru",
         "eval_opponents=random,greedy"],
        ["env_id=pgx:tic_tac_toe"],
        ["env_id=envpool:CartPole-v1"],
        ["env_id=mettagrid:navigation", "max_steps=10"],
    ],
    ids=lambda assignments: assignments[0],
)  # fmt: skip
def test_each_library_trains_to_the_end(assignments):
    library = assignments[0].removeprefix("env_id=").partition(":")[0]
    if not os.environ.get("COACHBOX_TEST_EXTRAS_REQUIRED"):
        pytest.importorskip(library)
    small = ["local_num_envs=4", "num_steps=8", "total_timesteps=64"]
    small += ["eval_episodes=2", "score_episodes=2"]
    summary = train(load_config("cartpole-ppo", [*small, *assignments]), run_name="r")
    assert (summary.status, summary.steps, summary.reason) == ("finished", 64, None)
    assert weights("r")["actor"]["out"]["bias"].any()


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (
            ["agent=RNNAgent", "num_minibatches=128"],
            "64 environments, since the agent is recurrent",
        ),
        (["learner_device_ids=0,1,2"], "multiple of the 3 learner devices"),
        (["learner_device_ids=[0, 0]"], "only once"),
        (["learner_device_ids=1", "device=gpu:1"], "without a number"),
        (["agent=simple_cnn"], "Did you mean simple_cnn_agent"),
        (["agent.encoder=mine"], "FILE.py"),
        (["act_in_workers=true", "num_env_workers=0"], "needs num_env_workers"),
    ],
)
def test_settings_that_cannot_work_together_are_refused(assignments, message):
    with pytest.raises(ConfigError, match=message):
        load_config("cartpole-ppo", assignments)


def test_another_env_id_drops_the_presets_settings_of_its_own_environment():
    assert load_config("pistonball-ppo", ["env_id=CartPole-v1"]).env_id == "CartPole-v1"
    with pytest.raises(ConfigError, match="num_stations is not a setting of this env_id"):
        load_config("memory-ppo", ["env_id=CartPole-v1", "num_stations=2"])
