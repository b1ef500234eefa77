import io
import json

import imageio.v3 as imageio
import numpy as np
import pettingzoo
import pytest

from coachbox.envs import Pistonball
from coachbox.trainers.evaluation.recordings import as_clip, as_gif, as_record
from coachbox.trainers.policies import Episode, evaluate, load_policy, play_episodes


def play(name, seeds, num_envs=16, **settings):
    config = Pistonball(**{"num_pistons": 5, "max_cycles": 10} | settings)
    return list(play_episodes(load_policy(name).create, config, seeds, num_envs=num_envs))


def test_an_episode_depends_on_its_seed_and_not_on_its_company():
    together = [as_record(episode) for episode in play("random", range(5), num_envs=3)]
    alone = [as_record(play("random", [seed])[0]) for seed in range(5)]
    assert together == alone
    assert len({json.loads(record)["return"] for record in together}) > 1


@pytest.mark.parametrize("mode", ["discrete", "continuous"])
@pytest.mark.parametrize("name", ["random", "rule"])
def test_a_record_replays_exactly_on_stock_pettingzoo(name, mode):
    record = json.loads(as_record(play(name, [7], action_mode=mode)[0]))
    settings = record["env_settings"]
    stock = pettingzoo.make(
        "parallel",
        "butterfly/pistonball-v6",
        n_pistons=settings["num_pistons"],
        max_cycles=settings["max_cycles"],
        continuous=mode == "continuous",
    )
    stock.reset(seed=record["seed"])
    total = 0.0
    for actions in record["actions"]:
        if mode == "continuous":
            actions = np.array(actions, np.float32)[:, None]
        total += stock.step(dict(zip(stock.agents, actions, strict=True)))[1]["piston_0"]
    assert (total, stock.agents) == (record["return"], [])


def test_a_gif_loops_and_has_a_different_frame_for_each_step():
    [episode] = play("random", [0], max_cycles=4, num_pistons=10)
    gif = as_gif(episode)
    frames, meta = imageio.imread(io.BytesIO(gif), index=None), imageio.immeta(io.BytesIO(gif))
    assert len({frame.tobytes() for frame in frames}) == len(as_clip(episode, "").scenes) == 5
    assert meta["loop"] == 0
    assert 100 <= meta["duration"] <= 150
    assert imageio.immeta(io.BytesIO(gif), index=4, exclude_applied=False)["duration"] == 1000


def test_an_evaluation_sums_up_its_episodes():
    episodes = [
        Episode(Pistonball(), "test", 0, [0] * 2, total_return=10, success=True),
        Episode(Pistonball(), "test", 1, [0] * 4, total_return=-10),
    ]
    result = evaluate(episodes)
    assert (result.episodes, result.mean_return, result.std_return) == (2, 0, 10)
    assert (result.mean_length, result.success_rate) == (3, 0.5)
