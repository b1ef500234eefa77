"""A network as a player on the original environment."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from coachbox.envs.core.spec import Sight
from coachbox.trainers.devices import REPEATABLE
from coachbox.trainers.evaluation.episode_stats import Evaluation, evaluate
from coachbox.trainers.evaluation.episodes import play_episodes
from coachbox.trainers.policies.builtin import BUILTIN_POLICIES
from coachbox.trainers.policies.policy import PolicyFactory, Turn
from coachbox.trainers.ppo.networks.agent import Agent, Memory, Params
from coachbox.trainers.ppo.networks.cost import acts_on_a_cpu
from coachbox.trainers.ppo.networks.inputs import BatchStats
from coachbox.trainers.ppo.state import TrainState

_BATCH = 16
"""Batches are padded to this size, so they compile once and round alike for any `num_envs`."""

_policy = jax.jit(Agent.policy, static_argnums=0, compiler_options=REPEATABLE)


class NetworkPolicy:
    """Draws each agent's action from the actor, at a temperature."""

    def __init__(
        self, agent: Agent, params: Params, batch_stats: BatchStats, temperature: float
    ) -> None:
        weights = jax.device_put(jax.device_get((params, batch_stats)))
        if acts_on_a_cpu(agent, _BATCH, jax.tree.leaves(weights)[0].device):
            weights = jax.device_put(weights, jax.local_devices(backend="cpu")[0])
        self._forward = partial(_policy, agent, *weights)
        self._blank = _row(jax.device_get(agent.blank_memory(1)), 0)
        self._takes_turns = agent.spec.seats > 1
        self._temperature = temperature
        self._to_env = agent.to_env

    def act(self, turns: Sequence[Turn]) -> NDArray[Any]:
        actions = []
        for start in range(0, len(turns), _BATCH):
            some = turns[start : start + _BATCH]
            inputs = [self._inputs(turn) for turn in some]
            inputs += inputs[:1] * (_BATCH - len(some))
            stacked = jax.tree.map(lambda *rows: np.array(rows), *inputs)
            policy, memory = jax.tree.map(np.asarray, self._forward(*stacked))
            for row, turn in enumerate(some):
                turn.memory = None if memory is None else _row(memory, row)
                own = type(policy)(*(leaf[row] for leaf in policy))
                actions.append(self._to_env(own.draw(turn.generator, self._temperature)))
        return np.stack(actions)

    def _inputs(self, turn: Turn) -> tuple[Sight, Memory]:
        seat = turn.env.seat() if self._takes_turns else None
        sight = Sight(turn.observations, turn.env.legal_actions(), seat)
        return sight, self._blank if turn.memory is None else turn.memory


def _row(tree: Any, index: int) -> Any:
    return jax.tree.map(lambda leaf: leaf[index], tree)


def player_of(state: TrainState) -> PolicyFactory:
    """The state's current policy as a player, for the environment that it trains on."""
    temperature = state.config.eval_temperature
    return lambda _: NetworkPolicy(state.agent, state.params, state.batch_stats, temperature)


def evaluate_policy(state: TrainState, episodes: int = 100, seed: int = 0) -> Evaluation:
    """Score the state's policy on the original environment, from seeds `seed`, `seed + 1`, ...

    A game is played from every seat against the first of `eval_opponents`.
    """
    config, seeds = state.config, range(seed, seed + episodes)
    opponent = BUILTIN_POLICIES[config.eval_opponents[0]].create
    return evaluate(play_episodes(player_of(state), config.env, seeds, opponent=opponent))
