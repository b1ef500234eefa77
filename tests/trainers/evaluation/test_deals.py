import json

import numpy as np
import pytest

from coachbox.envs import ExternalEnv
from coachbox.runlog.intervals import effective_count, rate_interval
from coachbox.trainers.evaluation.episode_stats import evaluate
from coachbox.trainers.evaluation.episodes import Episode, play_episodes, replay
from coachbox.trainers.evaluation.recordings import as_record, from_record
from coachbox.trainers.policies.builtin import GreedyPolicy, RandomPolicy
from support import luck

HIGH_CARD = ExternalEnv(env_id=f"{luck.__file__}:HighCard")


def test_the_luck_of_the_deal_cancels():
    result = evaluate(play_episodes(RandomPolicy, HIGH_CARD, range(200)))
    assert 30 < result.by_seat[0].wins < 70
    assert (result.win_rate, result.return_interval) == (0.5, (0, 0))
    assert result.games.win_rate_interval == pytest.approx((0.5, 0.5), abs=0.015)


def test_a_deal_that_lacks_a_seat_keeps_the_mean():
    result = evaluate(play_episodes(RandomPolicy, HIGH_CARD, range(1, 8)))
    assert len(result.samples) == 4
    assert np.mean(result.samples) == pytest.approx(result.mean_return)


def test_a_record_replays_its_deal_and_one_without_a_deal_its_own_seed():
    def winner(record):
        *_, end = replay(from_record(json.dumps(record).encode(), trust=True))
        return end.winner

    for episode in play_episodes(RandomPolicy, HIGH_CARD, range(1, 20, 2)):
        record = json.loads(as_record(episode))
        assert winner(record) == np.argmax(episode.seat_returns)
        del record["deal"]
        assert winner(record) == np.random.default_rng(episode.seed).integers(2)


def test_one_game_played_again_and_again_counts_once():
    env = ExternalEnv(env_id=f"{luck.__file__}:FirstWins")
    same = evaluate(play_episodes(GreedyPolicy, env, range(64), opponent=GreedyPolicy))
    assert (same.repeats, same.games.pairing) == (True, (0.5, 2))
    assert same.by_seat[0].win_rate_interval == rate_interval(1, 1)
    assert not evaluate(play_episodes(RandomPolicy, env, range(64))).repeats


@pytest.mark.parametrize("luck_of_the_deal", [-0.4, 0, 0.4])
def test_the_interval_of_paired_games_holds_the_true_rate_19_times_in_20(luck_of_the_deal):
    random, held = np.random.default_rng(0), []
    for _ in range(600):
        deals = random.choice([-1, 1], (50, 1))
        chances = 0.55 + deals * np.array([abs(luck_of_the_deal), -luck_of_the_deal])
        wins = random.random((50, 2)) < chances
        worth = effective_count(wins.tolist())
        low, high = rate_interval(wins.mean() * worth, worth)
        held.append(low < 0.55 < high)
    assert 0.92 < np.mean(held) < 0.985


def games(returns):
    return [
        Episode(
            HIGH_CARD,
            "",
            seed,
            total_return=one,
            seat=seed % 2,
            deal=seed // 2,
            seat_returns=[one, -one] if seed % 2 == 0 else [-one, one],
        )
        for seed, one in enumerate(returns)
    ]


def test_steady_wins_do_not_make_the_draws_and_losses_look_certain():
    counts = evaluate(games([1, 0, 1, -1] * 50)).games
    assert counts.win_rate_interval == pytest.approx((0.5, 0.5), abs=0.015)
    assert counts.opposed.win_rate_interval == pytest.approx((0.2, 0.3), abs=0.01)
    assert counts.pairing.games == pytest.approx(counts.opposed.pairing.games)


def test_a_deal_that_lacks_a_seat_adds_no_spread():
    assert evaluate(games([1] * 5)).return_interval == (1, 1)
