"""Rules on an environment in JAX, compiled."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs import EnvSpec, create_env
from coachbox.envs.core.jax_env import JaxEnv, batched
from coachbox.trainers.evaluation.episodes import MAX_STEPS
from coachbox.trainers.policies.rules.evaluators import RuleEvaluator, Teams
from coachbox.trainers.policies.rules.table import RuleTable, sizes_of, stacked

_Playing = tuple[Any, Array, Array, Array, Array]


class JaxRuleEvaluator(RuleEvaluator):
    """Plays a batch of episodes in one call, each under its own table.

    Tables are arguments of the call, so only one that outgrows the padding compiles anything.
    """

    batch = 128

    def __init__(self, env: EnvConfig, spec: EnvSpec, check: Callable[[], None]) -> None:
        super().__init__(env, spec, check)
        self._env: JaxEnv[Any] = create_env(env)
        self._program = jax.jit(self._play_batch)

    def _play(self, teams: Teams, owners: NDArray[Any], seeds: NDArray[Any]) -> NDArray[Any]:
        *needed, agents = sizes_of(teams)
        rules, conditions, products = (12 * -(-size // 12) for size in needed)
        tables = stacked(teams, self.spec, (rules, conditions, products, agents))
        results = []
        for first in range(0, len(seeds), self.batch):
            self.check()
            lanes = np.arange(first, first + self.batch).clip(max=len(seeds) - 1)
            own = RuleTable(*(part[owners[lanes]] for part in tables))
            results.append(np.asarray(self._program(own, seeds[lanes])))
        return np.concatenate(results, axis=1)[:, : len(seeds)]

    def _play_batch(self, tables: RuleTable, seeds: Array) -> Array:
        env, keys = self._env, jax.vmap(jax.random.key)(seeds)

        def advance(playing: _Playing) -> _Playing:
            states, previous, totals, over, time = playing
            seen = batched(env.observe)(states)
            step_keys = jax.vmap(jax.random.fold_in, (0, None))(keys, time)
            actions = tables.act(seen, previous, env.spec)
            states, outcome = batched(env.step)(states, actions, step_keys)
            reward = outcome.reward.reshape(len(over), -1).mean(axis=1)
            totals += jnp.where(over, 0, jnp.stack([reward, jnp.ones_like(reward)]))
            over |= outcome.terminated | outcome.truncated | (time + 1 >= MAX_STEPS)
            return states, seen, totals, over, time + 1

        states, zeros = batched(env.reset)(keys), jnp.zeros((2, len(seeds)))
        start = states, batched(env.observe)(states), zeros, zeros[0] > 0, jnp.int32(0)
        return jax.lax.while_loop(lambda playing: ~playing[3].all(), advance, start)[2]
