from contextlib import closing

import numpy as np
import pettingzoo
import pytest

from coachbox.envs import ExternalEnv, create_host_env, create_vector_env


def make(name, **settings):
    return create_host_env(ExternalEnv(env_id=f"pettingzoo:{name}", **settings))


@pytest.mark.parametrize("spelling", ["classic/connect_four-v3", "classic/connect_four_v3"])
def test_a_turn_based_game_is_pettingzoos_own(spelling):
    ours, theirs = make(spelling), pettingzoo.make("aec", "classic/connect_four-v3")
    assert (ours.spec.seats, ours.spec.num_agents, ours.spec.zero_sum) == (2, 1, True)
    random, seen, over = np.random.default_rng(0), ours.reset(0), False
    theirs.reset(seed=0)
    while not over:
        view, mover = theirs.last()[0], ours.seat()
        assert theirs.agent_selection == f"player_{mover}"
        np.testing.assert_array_equal(seen[0], view["observation"])
        np.testing.assert_array_equal(ours.legal_actions()[0], view["action_mask"])
        action = random.choice(np.flatnonzero(view["action_mask"]))
        theirs.step(action)
        step = ours.step([action])
        assert step.rewards.tolist() == list(theirs.rewards.values())
        seen, over = step.observations, step.terminated
    assert step.reward == step.rewards[mover] == 1
    assert ours.legal_actions().any()


def test_looking_ahead_finds_the_win_and_leaves_the_game_as_it_was():
    env = make("classic/tictactoe-v3")
    env.reset(0)
    for action in (0, 3, 1, 4):
        env.step([action])
    picture = env.render()
    assert env.action_scores()[0].tolist() == [-np.inf, -np.inf, 1, -np.inf, -np.inf, 0, 0, 0, 0]
    np.testing.assert_array_equal(env.render(), picture)
    assert not env.step([8]).terminated
    assert env.step([5]).rewards.tolist() == [-1, 1]


def test_seats_start_from_the_first_mover_who_may_move_again(sample):
    env = create_host_env(sample("Raid", zero_sum=False))
    assert (env.reset(0).argmax(), env.seat(), env.spec.zero_sum) == (1, 0, False)
    assert env.step([1]).rewards.tolist() == [1, -1, 0]
    assert env.seat() == 0
    assert env.action_scores().tolist() == [[0, 2, -5]]
    assert env.step([1]).rewards.tolist() == [2, -2, 0]


def test_a_game_goes_on_without_a_player_who_is_out(sample):
    env = create_host_env(sample("Raid"))
    env.reset(0)
    step = env.step([2])
    assert (step.reward, step.rewards.tolist(), step.terminated) == (-5, [-5, 0, 0], False)
    seats = []
    for _ in range(3):
        seats.append(env.seat())
        env.step([0])
    assert seats == [1, 2, 1]
    step = env.step([2])
    assert (step.rewards.tolist(), step.terminated, step.truncated) == ([0, 0, -5], True, False)


def test_a_game_that_is_cut_off_reports_the_seat_and_board_it_reached():
    config = ExternalEnv(env_id="pettingzoo:classic/tictactoe-v3", max_steps=1)
    envs = create_vector_env(config, 1, workers=0)
    envs.reset(0)
    step = envs.step(np.array([[4]]))
    assert (step.reached.seat.tolist(), step.sight.seat.tolist()) == ([1], [0])
    assert (step.reached.masks.sum(), step.sight.masks.sum()) == (8, 9)
    assert step.rewards.shape == (1, 2)


def test_agents_who_act_at_once_get_pettingzoos_own_steps():
    options = {"max_cycles": 6, "n_pursuers": 3}
    ours = make("sisl/pursuit-v6", env_kwargs=options)
    theirs = pettingzoo.make("parallel", "sisl/pursuit-v6", **options)
    np.testing.assert_array_equal(ours.reset(3), list(theirs.reset(seed=3)[0].values()))
    for actions in np.random.default_rng(0).integers(5, size=(6, 3)):
        seen, rewards, *_ = theirs.step(dict(zip(theirs.agents, actions, strict=True)))
        step = ours.step(actions)
        np.testing.assert_array_equal(step.observations, list(seen.values()))
        np.testing.assert_allclose(step.rewards, list(rewards.values()), rtol=1e-6)
        assert (step.terminated, step.truncated) == (False, not theirs.agents)
    assert step.truncated


def test_rivals_who_act_at_once_choose_in_turn_without_seeing_the_other_choice():
    env = make("classic/rps-v2", zero_sum=True, env_kwargs={"max_cycles": 1})
    assert (env.spec.seats, env.spec.num_agents) == (2, 1)
    seen, paper = [], 1
    for first, rewards in [(0, [-1, 1]), (1, [0, 0]), (2, [1, -1])]:
        env.reset(0)
        waiting = env.step([first])
        assert (env.seat(), waiting.rewards.tolist(), env.action_scores()) == (1, [0, 0], None)
        seen.append(waiting.observations.tolist())
        last = env.step([paper])
        assert (last.rewards.tolist(), last.truncated) == (rewards, True)
    assert seen[0] == seen[1] == seen[2]


def test_a_parallel_environment_pays_its_rivals_the_same_as_a_game(sample):
    together, game = (create_host_env(sample("Visitors", zero_sum=on)) for on in (None, True))
    together.reset(0)
    game.reset(0)
    paid = game.step([3]).rewards + game.step([1]).rewards
    assert paid.tolist() == together.step(np.array([3, 1, 0])).rewards.tolist()


def test_unlike_agents_are_padded_told_apart_and_masked(sample):
    env = create_host_env(sample("Visitors"))
    seen = env.reset(0)
    assert seen["observation"].tolist() == [[1, 1, 1], [1, 0, 0], [0, 0, 0]]
    assert seen["agent"].tolist() == np.eye(3).tolist()
    assert {name: rows[1] for name, rows in seen.items()} in env.spec.observation_space
    assert env.legal_actions().sum(axis=1).tolist() == [4, 2, 4]
    assert env.step(np.array([3, 1, 2])).rewards.tolist() == [3, 6, 0]


def test_agents_leave_and_join_and_those_cut_off_are_still_present(sample):
    envs = create_vector_env(sample("Visitors"), 1, workers=0)
    assert envs.reset(0).present.tolist() == [[True, True, False]]
    first, _, last = (envs.step(np.zeros((1, 3), int)) for _ in range(3))
    assert first.sight.present.tolist() == [[True, False, True]]
    assert (first.terminated[0], last.terminated[0], last.truncated[0]) == (False, False, True)
    assert last.reached.present.tolist() == [[True, False, True]]
    assert last.reached.observations["observation"][0, :, 0].tolist() == [4, 0, 4]


@pytest.mark.filterwarnings("ignore:.*without specifying any render mode")
@pytest.mark.parametrize("name", ["pistonball-v6", "cooperative_pong-v6", "factory"])
def test_pixel_observations_change(name, sample):
    env = (
        create_host_env(sample("pistonball", image_size=32))
        if name == "factory"
        else make(f"butterfly/{name}", image_size=32)
    )
    env.reset(0)
    actions = np.ones((env.spec.num_agents, *env.spec.action_space.shape), int)
    first, _, third = (env.step(actions).observations for _ in range(3))
    assert first.shape == (env.spec.num_agents, 32, 32, 3)
    assert env.spec.num_agents > 1
    assert (first != third).any()
    env.close()


def test_a_game_that_draws_text_gives_pictures():
    env = make("classic/rps-v2")
    env.reset(0)
    env.step(np.array([0, 1]))
    assert env.render().std() > 0


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("way", ["sums", "own last", "mixed", "both", "never restarts"])
def test_a_reward_counts_once_however_it_is_told(sample, way, at_once):
    env = create_host_env(sample("Tolls", env_kwargs={"way": way, "at_once": at_once}))
    for _ in range(2):
        env.reset(0)
        paid = [env.step([0, 0]).rewards.tolist() for _ in range(4 if at_once else 8)]
        a_round = [[1, 1]] if at_once else [[2, -1], [-1, 2]]
        assert paid == [*a_round, *[[0, 0]] * len(a_round), *a_round, *a_round]


@pytest.mark.parametrize("way", ["Generator", "RandomState", "Random"])
def test_looking_ahead_does_not_know_the_next_roll(sample, way):
    env = create_host_env(sample("Dice", env_kwargs={"way": way}))
    env.reset(0)
    unseen = env.step([0]).reward
    env.reset(0)
    guess = env.action_scores()[0, 0]
    assert guess == env.action_scores()[0, 0]
    assert env.step([0]).reward == unseen != pytest.approx(guess)


@pytest.mark.slow
def test_workers_tell_in_which_environments_an_agent_left(sample):
    with closing(create_vector_env(sample("Visitors"), 3, workers=2)) as envs:
        envs.reset(0)
        first, second = (envs.step(np.zeros((3, 3), int)) for _ in range(2))
    left = {place: gone.terminated.tolist() for place, gone in first.departures.items()}
    assert left == {place: [False, True, False] for place in range(3)}
    assert not second.departures
