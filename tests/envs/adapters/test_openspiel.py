import numpy as np
import pytest

from coachbox.configs import ConfigError
from coachbox.configs.schemas.envs.builtin import ConnectFour
from coachbox.envs import ExternalEnv
from coachbox.trainers.errors import StartError
from coachbox.trainers.evaluation.episode_stats import evaluate
from coachbox.trainers.evaluation.episodes import play_episodes, replay, spec_of
from coachbox.trainers.policies.builtin import RandomPolicy, builtin_policy


@pytest.fixture(autouse=True)
def _library(extra):
    extra("pyspiel")


def game(name, **settings):
    return ExternalEnv(env_id=f"openspiel:{name}", env_kwargs=settings)


@pytest.mark.parametrize(
    "env", [game("hex", board_size=4), game("leduc_poker", players=3), game("pig"), game("catch")]
)
def test_a_game_replays_to_the_returns_that_openspiel_gives(env):
    for episode in play_episodes(RandomPolicy, env, range(6)):
        *_, end = replay(episode)
        returns = episode.seat_returns or [episode.total_return]
        assert end.openspiel_state().returns() == pytest.approx(returns)


def test_a_player_does_not_see_the_others_card():
    seen = {}
    for episode in play_episodes(RandomPolicy, game("kuhn_poker"), range(0, 60, 2)):
        start = next(replay(episode))
        own, other = start.openspiel_state().history()
        seen[own, other] = start.reset(episode.seed).tobytes()
    assert (len(seen), len(set(seen.values()))) == (6, 3)


@pytest.mark.parametrize(
    ("name", "words"), [("matrix_rps", "take turns"), ("conect_four", "Did you mean connect_four")]
)
def test_a_game_that_cannot_be_played_says_why(name, words):
    with pytest.raises((ConfigError, StartError), match=words):
        spec_of(game(name))


def test_mcts_makes_the_same_moves_on_our_connect_four_as_on_its_own():
    mcts = builtin_policy("mcts:50").create
    ours, theirs = (
        list(play_episodes(mcts, env, range(8))) for env in (ConnectFour(), game("connect_four"))
    )
    assert evaluate(ours).win_rate > 0.8
    for one, other in zip(ours, theirs, strict=True):
        assert np.array_equal(one.actions, other.actions)


@pytest.mark.parametrize(
    ("env", "words"), [(game("kuhn_poker"), "hidden"), (ExternalEnv(env_id="CartPole-v1"), "plays")]
)
def test_mcts_refuses_what_it_cannot_search(env, words):
    with pytest.raises(ConfigError, match=words):
        list(play_episodes(builtin_policy("mcts:10").create, env, range(1)))
