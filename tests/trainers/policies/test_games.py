import io
import json

import imageio.v3 as imageio
import numpy as np
import pytest

from coachbox.configs import ConfigError
from coachbox.envs import EnvError, create_host_env
from coachbox.envs.vector.subprocess_env import in_subprocess
from coachbox.runlog.errors import RunError
from coachbox.runlog.intervals import mean_interval, rate_interval
from coachbox.trainers.evaluation.episode_stats import GameCounts
from coachbox.trainers.evaluation.episodes import replay
from coachbox.trainers.evaluation.recordings import as_clip, as_gif, as_record, from_record
from coachbox.trainers.policies import Episode, evaluate, load_policy, play_episodes

RANDOM, GREEDY, RULE = (load_policy(name).create for name in ("random", "greedy", "rule"))


class TakesOne:
    """Remembers the seats whose observations it was shown, move by move."""

    def __init__(self):
        self.memories = []

    def act(self, turns):
        for turn in turns:
            if turn.memory is None:
                turn.memory = []
                self.memories.append(turn.memory)
            turn.memory.append(int(turn.observations[0, 0]))
        return np.ones((len(turns), 1), int)


def test_each_seat_has_its_own_player_and_memory_even_when_it_moves_twice(toy):
    first, second = TakesOne(), TakesOne()
    games = play_episodes(lambda _: first, toy("Nim", stones=5), [0, 1], opponent=lambda _: second)
    assert [(game.seat, game.total_return, game.result) for game in games] == [
        (0, -1, "loss"),
        (1, 1, "win"),
    ]
    assert sorted(first.memories) == sorted(second.memories) == [[0, 0], [1, 1, 1]]


def test_a_game_goes_the_same_way_whatever_is_played_beside_it(toy):
    def records(seeds):
        return list(map(as_record, play_episodes(GREEDY, toy("Nim"), seeds, num_envs=3)))

    together = records(range(8))
    assert together == [records([seed])[0] for seed in range(8)]
    assert len({str(json.loads(record)["actions"]) for record in together}) > 2


def test_greedy_takes_the_best_legal_action_and_wins_from_both_seats(toy):
    result = evaluate(play_episodes(GREEDY, toy("Nim", stones=30), range(60), opponent=RANDOM))
    assert [tally.count for tally in result.by_seat.values()] == [30, 30]
    assert result.win_rate > 0.9
    assert result.success_rate is None
    assert result.mean_return == pytest.approx(2 * result.win_rate - 1)


def test_greedy_breaks_ties_by_chance(toy):
    games = play_episodes(GREEDY, toy("Nim"), range(0, 40, 2))
    assert {int(game.actions[0][0]) for game in games} == {1, 2}


@pytest.mark.parametrize(("player", "words"), [(GREEDY, "no scores"), (RULE, "no scripted")])
def test_a_player_with_nothing_to_go_by_says_so(toy, player, words):
    with pytest.raises(ConfigError, match=words):
        list(play_episodes(player, toy("Echo"), [0]))


def test_a_draw_is_neither_a_win_nor_a_loss(toy):
    games = [
        Episode(toy("Nim"), "", 0, total_return=returns[seat], seat=seat, seat_returns=returns)
        for seat, returns in [(0, [1, -1]), (0, [0, 0]), (1, [1, -1]), (1, [2, 3])]
    ]
    result = evaluate(games)
    assert (result.games, result.win_rate) == (GameCounts(2, 1, 1), 0.5)
    assert result.by_seat == {0: GameCounts(1, 1, 0), 1: GameCounts(1, 0, 1)}


def test_the_payoff_has_each_sides_win_rate_in_each_seat(toy):
    games = [
        Episode(toy("Nim"), "", 0, total_return=returns[seat], seat=seat, seat_returns=returns)
        for seat, returns in [(0, [1, -1]), (0, [0, 0]), (1, [1, -1]), (1, [1, -1])]
    ]
    assert evaluate(games).payoff == [[0.5, 1.0], [0.0, 0.0]]
    assert evaluate(games[:2]).payoff is None


@pytest.mark.slow
def test_how_a_game_ended_reaches_its_record_through_a_worker_and_a_time_limit(toy):
    config = toy("ToldNim", stones=5).model_copy(update={"max_steps": 99})
    with in_subprocess(config, 60, lambda: None):
        [game] = play_episodes(lambda _: TakesOne(), config, [0], opponent=lambda _: TakesOne())
        assert create_host_env(config).tabletop(1) == "the table of seat 1"
    again = from_record(as_record(game), trust=True)
    assert (again.ending, again.turns) == ("taking 1", 2)


def test_games_that_were_cut_off_count_among_the_endings(toy):
    result = evaluate(play_episodes(RANDOM, toy("ToldNim"), range(40), max_steps=6))
    assert result.by_ending["cut off"] == GameCounts(0, result.cut_off, 0)
    assert sum(tally.count for tally in result.by_ending.values()) == 40
    assert "endings" not in evaluate(play_episodes(RANDOM, toy("Nim"), [0])).to_dict()


def test_intervals_match_the_textbook():
    assert rate_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert rate_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert mean_interval([1, 2, 3]) == pytest.approx((-0.4841, 4.4841), abs=1e-4)
    assert mean_interval([1]) is None


@pytest.mark.parametrize("space", ["choices", "open", "one"])
def test_random_plays_any_space_and_its_record_replays_exactly(toy, space):
    [episode] = play_episodes(RANDOM, toy("Echo", space=space), [3])
    *_, end = replay(from_record(as_record(episode), trust=True))
    assert end.paid == episode.total_return != 0
    assert evaluate([episode]).success_rate is None


def test_a_record_of_a_game_says_who_sat_where(toy):
    [game] = play_episodes(GREEDY, toy("Nim"), [1])
    record = as_record(game, ("greedy", "random"))
    assert json.loads(record)["players"] == ["random", "greedy"]
    assert from_record(record, trust=True).result == game.result
    with pytest.raises(RunError, match="not an episode"):
        from_record(b"[]")


def test_an_endless_episode_is_cut_off_and_counted(toy):
    result = evaluate(play_episodes(RANDOM, toy("Echo", length=None), [0, 1], max_steps=5))
    assert (result.cut_off, result.mean_length) == (2, 5)
    assert not evaluate(play_episodes(RANDOM, toy("Echo", length=5), [0], max_steps=5)).cut_off


def test_an_environment_that_raises_is_named_with_the_seed_and_the_step(toy):
    with pytest.raises(EnvError, match=r"Echo.* after 2 steps .* seed 7: KeyError: 'gone'"):
        list(play_episodes(RANDOM, toy("Echo", fails_at=2), [7]))


@pytest.mark.slow
def test_pictures_of_a_long_episode_are_bounded_and_the_gif_reaches_its_end(toy):
    [episode] = play_episodes(RANDOM, toy("Echo", length=1003, draws="scenes"), [0])
    frames = imageio.imread(io.BytesIO(as_gif(episode)), index=None)
    assert 100 < len(frames) <= 251
    assert frames[-1].max() == 1003 % 251
    assert len(as_clip(episode, "").scenes) <= 500
