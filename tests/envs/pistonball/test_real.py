from contextlib import closing

import numpy as np
import pettingzoo
import pytest

from coachbox.envs import Pistonball, create_host_env
from coachbox.envs.pistonball.formula import formula_actions
from coachbox.runlog.records.scene import Circle


def opened(**settings):
    return closing(create_host_env(Pistonball(**settings)))


def named(env, observations):
    return {field.name: observations[:, i] for i, field in enumerate(env.spec.fields)}


@pytest.mark.parametrize("mode", ["discrete", "continuous"])
def test_rewards_endings_and_pixels_are_those_of_stock_pettingzoo(mode):
    stock = pettingzoo.make(
        "parallel",
        "butterfly/pistonball-v6",
        n_pistons=5,
        max_cycles=12,
        continuous=mode == "continuous",
        render_mode="rgb_array",
    )
    stock.reset(seed=3)
    with opened(num_pistons=5, max_cycles=12, action_mode=mode, observation="pixels") as env:
        frames = [env.reset(3)]
        env.spec.action_space.seed(0)
        while stock.agents:
            actions = np.array([env.spec.action_space.sample() for _ in range(5)])
            pixels, rewards, won, cut, _ = stock.step(dict(zip(stock.agents, actions, strict=True)))
            step = env.step(actions)
            assert step[1:4] == (rewards["piston_0"], won["piston_0"], cut["piston_0"])
            np.testing.assert_array_equal(step.observations, list(pixels.values()))
            frames.append(step.observations)
    assert not np.array_equal(frames[0], frames[1])


def test_named_fields_say_what_they_claim():
    with opened() as env:
        start = named(env, env.reset(0))
        for _ in range(16):
            step = env.step(np.arange(20) % 2 * 2 * (np.arange(20) < 4))
        seen, ball = named(env, step.observations), env.world()
        assert all(env.spec.observation_space.contains(row) for row in step.observations)
    assert start["ball_visible"][-1] == 1
    assert not start["ball_dx"][:10].any()
    assert seen["height"][:5].tolist() == [0, 64, 0, 64, 0]
    assert seen["left_height"][:3].tolist() == [0, 0, 64]
    assert seen["right_height"][:3].tolist() == [64, 0, 64]
    under = int(ball.x // 40)
    assert seen["ball_dx"][under] == pytest.approx(ball.x - 40 * under - 20, abs=1e-3)
    assert seen["ball_height"][under] == pytest.approx(0, abs=1)


def test_frames_differ_and_closing_one_environment_spares_another():
    with opened(num_pistons=4) as env:
        env.reset(0)
        first = env.render()
        with opened(num_pistons=4) as other:
            other.reset(1)
        env.step(np.full(4, 2))
        assert first.shape == (560, 240, 3)
        assert not np.array_equal(first, env.render())


def test_the_scene_shows_the_ball_where_it_is_and_lights_rising_pistons():
    with opened(num_pistons=4) as env:
        env.reset(0)
        before, start = env.scene(), env.world()
        env.step(np.array([2, 1, 0, 2]))
        after, end = env.scene(), env.world()
    assert [shape.colour for shape in after.shapes[2:6]] == ["active", "agent", "agent", "active"]
    assert isinstance(after.shapes[-1], Circle)
    assert after.shapes[-1].y - before.shapes[-1].y == pytest.approx(end.y - start.y, abs=0.11)


@pytest.mark.parametrize(
    ("mode", "actions"), [("discrete", [1]), ("discrete", [1, 3]), ("continuous", [0, np.nan])]
)
def test_impossible_actions_are_refused(mode, actions):
    with opened(num_pistons=2, action_mode=mode) as env:
        env.reset(0)
        with pytest.raises(ValueError, match="action"):
            env.step(np.array(actions))


@pytest.mark.parametrize(
    ("seen", "action"),
    [
        ({"ball_dx": -45}, 2),
        ({"ball_dx": 45}, 0),
        ({"ball_dx": -35}, 1),
        ({"ball_dx": -70}, 1),
        ({"height": 8, "left_height": 4}, 0),
        ({"height": 8, "left_height": 8}, 1),
        ({"height": 8, "left_height": 8, "index": 0}, 0),
        ({"ball_dx": -45, "height": 4}, 1),
    ],
)
def test_the_formula_agent_follows_its_formula(seen, action):
    with opened() as env:
        observation = np.array([({"index": 5} | seen).get(f.name, 0) for f in env.spec.fields])
        assert formula_actions(observation, env.spec, k=0.1, tau=4) == action
