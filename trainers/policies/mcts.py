"""OpenSpiel's Monte Carlo tree search, as a yardstick that coachbox did not write."""

import json
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs import ConfigError
from coachbox.envs import EnvSpec
from coachbox.envs.extras import install_advice
from coachbox.trainers.policies.policy import Turn

_EXPLORATION = 2.0
_MOST_MEGABYTES = 1000


class MCTSPolicy:
    """UCT with one random rollout a leaf and solved states backed up, as in OpenSpiel's example."""

    def __init__(self, spec: EnvSpec, simulations: int) -> None:
        if not find_spec("pyspiel"):
            raise ConfigError(f"mcts needs OpenSpiel. {install_advice('openspiel')}")
        self._simulations = simulations
        board = spec.seats, spec.observation_space.shape, spec.action_space.shape
        self._is_connect_four = board == (2, (6, 7, 2), ()) and spec.mask_shape == (7,)

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        return np.array([[self._choose(turn)] for turn in turns])

    def _choose(self, turn: Turn) -> int:
        import pyspiel

        state = turn.env.openspiel_state()
        if state is None and self._is_connect_four:
            state = pyspiel.load_game("connect_four").new_initial_state(_position(turn))
        if state is None:
            raise ConfigError("mcts plays Connect Four, and the games with ids like openspiel:hex.")
        game, kinds = state.get_game(), pyspiel.GameType
        if game.get_type().information != kinds.Information.PERFECT_INFORMATION:
            raise ConfigError("mcts can't play this game, as it would see what is hidden.")
        if game.get_type().reward_model != kinds.RewardModel.TERMINAL:
            raise ConfigError("mcts can't play this game, which has rewards before its end.")
        for_rollouts, for_search = turn.generator.integers(2**31, size=2).tolist()
        bot = pyspiel.MCTSBot(
            game,
            pyspiel.RandomRolloutEvaluator(1, for_rollouts),
            uct_c=_EXPLORATION,
            max_simulations=self._simulations,
            max_memory_mb=_MOST_MEGABYTES,
            solve=True,
            seed=for_search,
            verbose=False,
        )
        return int(bot.step(state))


def _position(turn: Turn) -> str:
    """A board of [row from the top, column, mine or theirs] in OpenSpiel's JSON."""
    mine, theirs = np.moveaxis(turn.observations[0, ::-1], -1, 0) > 0
    own, other = "ox" if turn.env.seat() else "xo"
    board = np.select([mine, theirs], [own, other], ".").tolist()
    return json.dumps({"board": board, "current_player": own, "is_terminal": False, "winner": ""})
