"""Measuring many teams of rules on the same starts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs import EnvSpec, create_env, is_jax_env
from coachbox.envs.core.jax_env import JaxEnv, batched
from coachbox.runlog.stopwatch import ENVIRONMENT, spent_on
from coachbox.trainers.evaluation.episode_stats import TRAINING_SEED
from coachbox.trainers.evaluation.episodes import play_episodes
from coachbox.trainers.policies.rules.language import Rules, idle_rules
from coachbox.trainers.policies.rules.table import RulePolicy, RuleTable

_Playing = tuple[Any, Array, Array, Array]


def training_seeds(seed: int, count: int) -> range:
    """Seeds of the original environment that no score uses. They stay below 2**32."""
    first = TRAINING_SEED + seed % 2**28
    return range(first, first + count)


class RuleEvaluator(ABC):
    """Measures the returns of teams of rules."""

    spec: EnvSpec
    episodes: int

    @abstractmethod
    def returns(self, teams: Sequence[Sequence[Rules]], seed: int) -> NDArray[np.float64]:
        """Returns as [team, episode]. The seed alone decides the starts, so teams share them."""

    def credit(self, team: Sequence[Rules], seed: int) -> NDArray[np.float64]:
        """For each agent, the mean return that is lost when it alone does nothing."""
        idle = idle_rules(self.spec)
        without = [[*team[:agent], idle, *team[agent + 1 :]] for agent in range(len(team))]
        means = self.returns([team, *without], seed).mean(axis=1)
        return np.asarray(means[0] - means[1:])


@dataclass
class HostRuleEvaluator(RuleEvaluator):
    """Plays on the original environment, for one that is not written in JAX."""

    env: EnvConfig
    spec: EnvSpec
    episodes: int
    check: Callable[[], None]

    @spent_on(ENVIRONMENT)
    def returns(self, teams: Sequence[Sequence[Rules]], seed: int) -> NDArray[np.float64]:
        seeds = training_seeds(seed, self.episodes)
        policies = (partial(RulePolicy, team) for team in teams)
        played = (play_episodes(policy, self.env, seeds, check=self.check) for policy in policies)
        return np.array([[one.total_return for one in episodes] for episodes in played])


@dataclass
class JaxRuleEvaluator(RuleEvaluator):
    """Plays `episodes` episodes for each of `teams` teams in one compiled call.

    It steps the JAX environment, which is far faster than `play_episodes`, and is only for
    training. Rules are arguments of the call, so new ones compile nothing.
    """

    env: JaxEnv[Any]
    episodes: int
    teams: int = 1
    check: Callable[[], None] = lambda: None
    """Is called before every compiled call, and may raise to give up."""

    def __post_init__(self) -> None:
        self.spec = self.env.spec
        self._play = jax.jit(self._play_all)

    def returns(self, teams: Sequence[Sequence[Rules]], seed: int) -> NDArray[np.float64]:
        results = []
        for first in range(0, len(teams), self.teams):
            self.check()
            tables = [RuleTable.of(team, self.env.spec) for team in teams[first:][: self.teams]]
            tables += tables[-1:] * (self.teams - len(tables))
            stacked = RuleTable(*map(np.stack, zip(*tables, strict=True)))
            with spent_on(ENVIRONMENT):
                results.append(np.asarray(self._play(stacked, np.uint32(seed)), np.float64))
        return np.concatenate(results)[: len(teams)]

    def _play_all(self, tables: RuleTable, seed: Array) -> Array:
        env, shape = self.env, (self.teams, self.episodes)
        start_key, key = jax.random.split(jax.random.key(seed))

        def for_every_team(key: Array) -> Array:
            return jnp.tile(jax.random.split(key, self.episodes), self.teams)

        def advance(playing: _Playing) -> _Playing:
            states, returns, over, key = playing
            key, step_key = jax.random.split(key)
            observations = batched(env.observe)(states)
            actions = jax.vmap(lambda table, seen: table.act(seen, env.spec))(
                tables, observations.reshape(*shape, *observations.shape[1:])
            )
            states, outcome = batched(env.step)(
                states, actions.reshape(-1, *actions.shape[2:]), for_every_team(step_key)
            )
            returns += jnp.where(over, 0, outcome.reward.reshape(len(over), -1).mean(axis=1))
            return states, returns, over | outcome.terminated | outcome.truncated, key

        zeros = jnp.zeros(self.teams * self.episodes)
        start = (batched(env.reset)(for_every_team(start_key)), zeros, zeros > 0, key)
        _, returns, _, _ = jax.lax.while_loop(lambda playing: ~playing[2].all(), advance, start)
        return returns.reshape(shape)


def rule_evaluator(
    env: EnvConfig, spec: EnvSpec, episodes: int, check: Callable[[], None], teams: int = 1
) -> RuleEvaluator:
    """The fastest evaluator for an environment. In JAX it plays `teams` teams at once."""
    if is_jax_env(env):
        return JaxRuleEvaluator(create_env(env), episodes, teams, check)
    return HostRuleEvaluator(env, spec, episodes, check)
