"""A network as a player on the original environment."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from coachbox.trainers.policies.episodes import play_episodes
from coachbox.trainers.policies.evaluation import Evaluation, evaluate
from coachbox.trainers.policies.policy import PolicyFactory, Turn
from coachbox.trainers.ppo.agent import Agent, Params
from coachbox.trainers.ppo.state import TrainState

_BATCH = 16
"""Batches of one size compile once, and round alike however many episodes are in play."""

_distribution = jax.jit(Agent.policy, static_argnums=0)


class NetworkPolicy:
    """Draws each agent's action from the actor, at a temperature."""

    def __init__(self, agent: Agent, params: Params, temperature: float) -> None:
        self._distribution = partial(_distribution, agent, jax.device_put(params))
        self._temperature = temperature

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        observations = np.stack([turn.observations for turn in turns])
        generators = [turn.generator for turn in turns]
        actions = []
        for start in range(0, len(observations), _BATCH):
            batch = np.resize(
                observations[start : start + _BATCH], (_BATCH, *observations.shape[1:])
            )
            policy = jax.device_get(self._distribution(batch))
            for row, generator in enumerate(generators[start : start + _BATCH]):
                own = type(policy)(*(leaf[row] for leaf in policy))
                actions.append(own.draw(generator, self._temperature))
        return np.stack(actions)


def player_of(state: TrainState) -> PolicyFactory:
    """The state's present policy, for the environment that it trains on."""
    return lambda _: NetworkPolicy(state.agent, state.params, state.config.eval_temperature)


def evaluate_policy(
    state: TrainState, episodes: int = 100, seed: int = 0, check: Callable[[], None] = lambda: None
) -> Evaluation:
    """Score the state's policy on the original environment, from seeds `seed`, `seed + 1`, ...

    `check` is called at every step, and may raise to give up.
    """
    seeds = range(seed, seed + episodes)
    return evaluate(play_episodes(player_of(state), state.config.env, seeds, check=check))
