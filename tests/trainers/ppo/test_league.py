from contextlib import closing
from pathlib import Path

import jax
import numpy as np
import pytest

from coachbox.configs import load_config
from coachbox.envs import create_env, create_vector_env
from coachbox.runlog import Follower
from coachbox.runlog.storage.checkpoints import list_checkpoints, read_checkpoint
from coachbox.trainers.ppo.batches import minibatch, to_batch
from coachbox.trainers.ppo.league.rival import KINDS, Rival, rival_seats
from coachbox.trainers.ppo.loss import compute_ppo_loss
from coachbox.trainers.ppo.rollouts.collect import rollout
from coachbox.trainers.ppo.state import random_state

SMALL = """
trainer: ppo
defaults: reference
env_id: connect4
agent: {shared_layers: [16], actor_layers: [], critic_layers: []}
total_timesteps: 1536
local_num_envs: 8
num_steps: 16
num_minibatches: 2
update_epochs: 1
anneal_lr: false
league_share: 0.5
league_players: greedy
league_snapshots: 3
league_games: 4
save_interval: 2
keep_checkpoints: 10
eval_episodes: 2
score_episodes: 2
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "small.yaml").write_text(SMALL)
    return load_config(tmp_path / "small.yaml")


@pytest.mark.parametrize("share", [0.01, 0.25, 0.4, 1])
def test_the_rival_has_its_share_of_the_games_and_both_seats_however_they_are_split(config, share):
    config = config.model_copy(update={"league_share": share, "local_num_envs": 20})
    seats = rival_seats(config, 0, 20)
    assert (seats >= 0).sum() == np.ceil(20 * share)
    assert (seats == 0).sum() - (seats == 1).sum() in (0, 1)
    assert [*rival_seats(config, 0, 7), *rival_seats(config, 7, 13)] == [*seats]


def always(column, params):
    last = max(params["actor"])
    layer = params["actor"][last] | {"bias": np.float32(100 * (np.arange(7) == column))}
    return params | {"actor": params["actor"] | {last: layer}}


@pytest.mark.parametrize("on_host", [False, True])
def test_each_kind_of_rival_makes_its_own_moves_and_none_is_learned_from(config, on_host):
    env = create_vector_env(config.env, 8, workers=0) if on_host else create_env(config.env)
    with closing(env if on_host else create_vector_env(config.env, 1, workers=0)):
        state = random_state(config, env)
        state = state.replace(params=jax.device_put(always(0, state.params)))
        for number, kind in enumerate(KINDS):
            rivalled = state.replace(rival=Rival(np.int32(number), always(6, state.params), {}))
            steps, _ = experience = (rollout if on_host else played)(rivalled, env)[1]
            theirs = np.asarray(steps.sight.seat == rival_seats(config, 0, 8))
            actions, masks = (
                np.asarray(steps.actions[..., 0]),
                np.asarray(steps.sight.masks[:, :, 0]),
            )
            assert set(actions[~theirs & masks[..., 0]]) == {0}
            opening = theirs & (np.asarray(steps.totals.lengths) <= 2)
            if kind == "network":
                assert set(actions[theirs & masks[..., 6]]) == {6}
            elif kind == "greedy":
                assert set(actions[opening]) <= {1, 2, 3, 4, 5}
            else:
                assert set(actions[theirs]) == set(range(7))
            learned = to_batch(rivalled, experience).sight.present.reshape(8, 16).T
            assert np.array_equal(learned, ~theirs)


def test_a_minibatch_of_only_the_rivals_moves_teaches_nothing(config):
    env = create_env(config.env)
    state = random_state(config, env)
    batch = minibatch(state, to_batch(state, played(state, env)[1]), np.arange(4))
    batch = batch._replace(sight=batch.sight._replace(present=np.zeros((4, 1), bool)))
    loss = jax.value_and_grad(lambda p: compute_ppo_loss(p, batch, state.agent, config)[0])
    assert not any(leaf.any() for leaf in jax.tree.leaves(loss(state.params)))


def played(state, env):
    return jax.jit(rollout, static_argnums=1)(state, env)


def members(run):
    return [
        read_checkpoint(path) for path in reversed(list_checkpoints(run.checkpoints / "league"))
    ]


@pytest.mark.slow
def test_a_league_goes_on_after_a_resume_as_if_nothing_had_happened(shell):
    Path("small.yaml").write_text(SMALL)
    shell.run("train", "small.yaml", "--run-name", "r", "--no-tui")
    run = shell.open("r")
    whole, series = members(run), Follower(run).view.series
    assert [one.header.step for one in whole] == [0, 512, 1024, 1536]
    assert set(whole[2].header.metrics) >= {"score/random", "score/greedy", "score/0", "score/512"}
    low, elo, high = (series[f"league/elo{end}"].values for end in ("_low", "", "_high"))
    assert len(elo) == 4
    assert np.less(low, elo).all()
    assert np.less(elo, high).all()

    for path in list_checkpoints(run.checkpoints)[:3]:
        path.unlink()
    shell.run("resume", "r", "--set", "total_timesteps=1664", "--set", "league_snapshots=4")
    *again, _ = members(run)
    assert len(list(run.checkpoints.glob("league/*.rewound"))) == 2
    assert [(one.state, one.header.metrics) for one in again] == [
        (one.state, one.header.metrics) for one in whole
    ]
    assert Follower(run).view.series["league/elo"].values[:4] == elo

    rated = shell.lines("ladder", "r", "--episodes", 2)
    assert {line["policy"] for line in rated} == {
        f"r@{step}" for step in [*range(0, 1537, 256), 1664]
    }


@pytest.mark.slow
def test_a_league_plays_a_host_game_in_workers_with_a_memory(shell):
    Path("small.yaml").write_text(SMALL.replace("critic_layers: []", "rnn: gru, rnn_size: 4"))
    flags = ("env_id=duel", "max_steps=20", "num_env_workers=2", "league_snapshots=1")
    shell.run("train", "small.yaml", "--run-name", "r", *(f"--set={one}" for one in flags))
    assert [one.header.step for one in members(shell.open("r"))] == [0, 1536]


@pytest.mark.slow
def test_a_league_needs_a_game_for_two(shell):
    failed = shell.run("train", "cartpole-ppo", "--set", "league_share=0.5", expect=1)
    assert "two players take turns" in " ".join(failed.stderr.split())
