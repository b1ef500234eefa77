import json
import shutil
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from coachbox.envs import ConnectFour
from coachbox.trainers.errors import StartError
from coachbox.trainers.ppo import Args, TrainingService, create_state

SMALL = {
    "total_timesteps": 128,
    "agent": {"actor_layers": [8], "critic_layers": [8]},
    "local_num_envs": 4,
    "num_steps": 16,
    "num_minibatches": 2,
    "eval_episodes": 2,
    "score_episodes": 2,
    "device": "cpu",
}


@pytest.fixture
def args(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "support/toys.py", tmp_path)
    return Args(env_id="toys.py:ToldNim", num_env_workers=0, **SMALL)


def test_it_trains_a_run_whose_checkpoint_plays_as_it_does_from_the_command_line(args, shell):
    summary = TrainingService().train(args, run_name="nim")
    assert (summary.status, summary.steps) == ("finished", 128)
    model = TrainingService.load_checkpoint(Path(summary.run_dir, "checkpoints/best.flax_model"))
    assert model["step"] == 128
    assert model.keys() >= {"params", "opt_state", "batch_stats", "timestamp", "metrics"}
    TrainingService.save_checkpoint(model=model, path="copy.flax_model")

    result = TrainingService.evaluate(checkpoint="copy.flax_model", episodes=10, strategy="greedy")
    [printed] = shell.lines("eval", "nim", "--episodes", 10, "--opponent", "greedy")
    assert json.loads(json.dumps(result)) == {key: printed[key] for key in result}
    assert {"mean_return", "win_rate", "payoff"} <= result.keys()
    assert TrainingService.battle(checkpoint1="nim", checkpoint2="greedy", episodes=10) == result


def test_a_run_that_fails_raises_according_to_its_cause(args):
    with pytest.raises(ValueError, match="no environment Nowhere-v0"):
        TrainingService.train(Args(env_id="Nowhere-v0", num_env_workers=0, **SMALL))
    with pytest.raises(StartError, match="could not be made"):
        TrainingService.train(args.to_dict() | {"env_kwargs": {"pebbles": 1}})


def test_its_environment_and_agent_are_those_of_a_state_that_it_can_save(args):
    with closing(TrainingService.setup_environment(args)) as env:
        state = create_state(args, env)
    assert TrainingService.create_agent(args).spec == state.agent.spec
    TrainingService.save_checkpoint(state, "state.flax_model")
    TrainingService.save_checkpoint({"params": state.params, "config": args}, "own.flax_model")
    for path in ("state.flax_model", "own.flax_model"):
        loaded = TrainingService.load_checkpoint(path)["params"]
        assert jax.tree.all(jax.tree.map(np.array_equal, loaded, state.params))
    assert TrainingService.evaluate("own.flax_model", 2, trust=True)["episodes"] == 2


def test_the_duels_settings_are_flat_keywords_and_attributes():
    args = Args(env_id="duel", deck="yugi", total_timesteps=100_000)
    assert TrainingService.validate_config(args) is True
    assert args.deck == args.env.deck
    assert len(args.env.decks_of(0)) == 1
    assert not hasattr(args, "num_pistons")


@pytest.mark.parametrize(
    "wrong", [{"learning_rate": -1}, {"deck": "gone.ydk"}, {"checkpoint": "gone"}, {"dek": "yugi"}]
)
def test_an_invalid_configuration_is_a_value_error(wrong):
    values = {"env_id": "duel", "total_timesteps": 1, **wrong}
    with pytest.raises(ValueError, match=next(iter(wrong))):
        TrainingService.validate_config(values)
    with pytest.raises(ValueError, match=next(iter(wrong))):
        TrainingService.train(Args(**values))


def test_a_battle_needs_a_game():
    with pytest.raises(ValueError, match="not one"):
        TrainingService.battle("rule", "random", 2)
    with pytest.raises(ValueError, match="need an environment"):
        TrainingService.battle("greedy", "random", 2)
    assert TrainingService.battle("greedy", "random", 2, env=ConnectFour())["payoff"]


def test_only_numbers_are_logged():
    logged = []
    writer = SimpleNamespace(add_scalar=lambda *point: logged.append(point))
    metrics = {"loss": np.float32(2), "backend": "python", "endings": {"deck-out": {"wins": 3}}}
    TrainingService.log_metrics(writer=writer, metrics=metrics, step=7)
    assert logged == [("loss", 2.0, 7), ("endings/deck-out/wins", 3.0, 7)]
