import json
from contextlib import closing

import jax
import numpy as np
import pytest

from coachbox.configs import ConfigError, load_config
from coachbox.envs.duel.cards.pool import POOL
from coachbox.trainers import ppo

SMALL = {
    "local_num_envs": 4,
    "num_steps": 8,
    "num_minibatches": 2,
    "num_env_workers": 0,
    "max_steps": 40,
    "eval_episodes": 2,
    "score_episodes": 2,
    "device": "cpu",
}


def settings(**changes):
    return [f"{key}={value}" for key, value in (SMALL | changes).items()]


def fresh(**changes):
    """A fresh state of the duel's preset, and the sights of a few moves."""
    config = load_config("duel-selfplay", settings(init_from="null", **changes))
    with closing(ppo.create_vector_env(config.env, config.num_envs, workers=0)) as env:
        state = ppo.create_state(config, env)
        _, experience = ppo.rollout(state, env)
    return state, experience


def write_vectors(path, vector_of):
    path.write_text(json.dumps({facts.passcode: vector_of(facts) for facts in POOL}))
    return path


@pytest.mark.slow
def test_an_option_keeps_its_probability_wherever_it_stands_in_the_list():
    state, experience = fresh()
    sight = jax.tree.map(lambda leaf: leaf[0], experience.steps.sight)
    params = jax.tree.map(
        lambda leaf: leaf + 0.1 * jax.random.normal(jax.random.key(0), leaf.shape), state.params
    )

    def chances(sight):
        policy, _ = state.agent.policy(
            params, state.batch_stats, sight, state.agent.blank_memory(4)
        )
        return np.asarray(jax.nn.softmax(policy.logits))

    seen = dict(sight.observations)
    seen["options"] = seen["options"][:, :, ::-1]
    turned = sight._replace(observations=seen, masks=sight.masks[..., ::-1])
    np.testing.assert_allclose(chances(turned)[..., ::-1], chances(sight), atol=1e-5)
    assert np.ptp(chances(sight)[0, 0][np.asarray(sight.masks[0, 0])]) > 1e-3
    assert not chances(sight)[~np.asarray(sight.masks)].any()


@pytest.mark.slow
def test_cards_with_the_same_vector_start_alike_and_others_apart(tmp_path):
    kinds = sorted({facts.kind for facts in POOL})
    path = write_vectors(tmp_path / "v.json", lambda f: [float(f.kind == one) for one in kinds])
    state, _ = fresh(embedding_file=path)
    start = np.asarray(state.params["encoder"]["embedding"])[:, : len(kinds)]
    for facts in POOL:
        alike = np.allclose(start[facts.number], start[POOL[0].number], atol=1e-5)
        assert alike == (facts.kind == POOL[0].kind)


def test_vectors_that_tell_no_cards_apart_are_refused(tmp_path):
    with pytest.raises(ConfigError, match="different vectors for at least two"):
        fresh(embedding_file=write_vectors(tmp_path / "v.json", lambda _: [1.0, 2.0]))


def test_a_duel_run_charts_both_opponents_and_resumes_without_its_embedding_file(shell, events_of):
    path = write_vectors(shell.folder / "v.json", lambda f: [f.attack, f.defence, f.level])
    changes = settings(embedding_file=path, eval_interval=1, total_timesteps=64)
    flags = [part for change in changes for part in ("--set", change)]
    shell.run("train", "duel-selfplay", "--run-name", "duel", *flags)
    path.unlink()
    summary = shell.lines("resume", "duel", "--set", "total_timesteps=128")[-1]
    assert (summary["status"], summary["steps"]) == ("finished", 128)
    evaluations = events_of(shell.open("duel"), "evaluated")
    assert {one.opponent for one in evaluations if one.step == 96} == {"greedy", "random"}


@pytest.mark.slow
def test_normalising_centres_the_state_of_play_and_leaves_the_cards_numbers_whole():
    state, experience = fresh()
    state, _ = ppo.update_policy(state, experience)
    raw = experience.steps.sight
    seen = state.agent.inputs(raw, state.batch_stats).observations
    for key in ("cards", "options", "history", "piles"):
        np.testing.assert_array_equal(seen[key], raw.observations[key])
    assert raw.observations["state"].mean() > 1
    np.testing.assert_allclose(seen["state"].mean(axis=(0, 1, 2)), 0, atol=0.01)
