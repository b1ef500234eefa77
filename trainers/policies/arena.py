"""Measuring rules on the JAX environment. Rules are arguments, so new ones compile nothing."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from coachbox.envs.jax_env import JaxEnv
from coachbox.runlog.stopwatch import ENVIRONMENT, spent_on
from coachbox.trainers.policies.rule_table import RuleTable
from coachbox.trainers.policies.rules import Rules, idle_rules

_Playing = tuple[Any, Array, Array, Array]


class Arena:
    """Plays `episodes` episodes for each of `teams` teams in one compiled call."""

    def __init__(
        self,
        env: JaxEnv[Any],
        episodes: int,
        teams: int = 1,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        """`check` is called before every compiled call, and may raise to give up."""
        self._env = env
        self._episodes = episodes
        self._teams = teams
        self._check = check
        self._play = jax.jit(self._play_all)

    def returns(self, teams: Sequence[Sequence[Rules]], seed: int) -> NDArray[np.float64]:
        """Returns as [team, episode]. The seed alone decides the starts, so teams share them."""
        results = []
        for first in range(0, len(teams), self._teams):
            self._check()
            tables = [RuleTable.of(team, self._env.spec) for team in teams[first:][: self._teams]]
            tables += tables[-1:] * (self._teams - len(tables))
            stacked = RuleTable(*map(np.stack, zip(*tables, strict=True)))
            with spent_on(ENVIRONMENT):
                results.append(np.asarray(self._play(stacked, np.uint32(seed)), np.float64))
        return np.concatenate(results)[: len(teams)]

    def credit(self, team: Sequence[Rules], seed: int) -> NDArray[np.float64]:
        """For each agent, the mean return that is lost when it alone does nothing."""
        idle = idle_rules(self._env.spec)
        without = [[*team[:agent], idle, *team[agent + 1 :]] for agent in range(len(team))]
        means = self.returns([team, *without], seed).mean(axis=1)
        return np.asarray(means[0] - means[1:])

    def _play_all(self, tables: RuleTable, seed: Array) -> Array:
        env, shape = self._env, (self._teams, self._episodes)
        start_key, key = jax.random.split(jax.random.key(seed))

        def for_every_team(key: Array) -> Array:
            return jnp.tile(jax.random.split(key, self._episodes), self._teams)

        def advance(playing: _Playing) -> _Playing:
            states, returns, over, key = playing
            key, step_key = jax.random.split(key)
            observations = jax.vmap(env.observe)(states)
            actions = jax.vmap(lambda table, seen: table.act(seen, env.spec))(
                tables, observations.reshape(*shape, *observations.shape[1:])
            )
            states, outcome = jax.vmap(env.step)(
                states, actions.reshape(-1, *actions.shape[2:]), for_every_team(step_key)
            )
            returns += jnp.where(over, 0, outcome.reward)
            return states, returns, over | outcome.terminated | outcome.truncated, key

        zeros = jnp.zeros(self._teams * self._episodes)
        start = (jax.vmap(env.reset)(for_every_team(start_key)), zeros, zeros > 0, key)
        _, returns, _, _ = jax.lax.while_loop(lambda playing: ~playing[2].all(), advance, start)
        return returns.reshape(shape)
