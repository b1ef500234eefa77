"""Measuring many teams of rules on the same starts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs import EnvConfig
from coachbox.envs import EnvSpec
from coachbox.runlog.stopwatch import ENVIRONMENT, spent_on
from coachbox.trainers.evaluation.episode_stats import TRAINING_SEED
from coachbox.trainers.policies.rules.language import Rules, idle_rules

Teams = Sequence[Sequence[Rules]]


def training_seeds(seed: int, count: int) -> range:
    """Seeds of the original environment that no score uses. They stay below 2**32."""
    first = TRAINING_SEED + seed % 2**28
    return range(first, first + count)


class RuleEvaluator(ABC):
    """Measures the returns of teams of rules, for training."""

    batch: int
    """How many episodes are cheap enough for a careful look at one team."""
    steps = 0
    """The steps that it has played."""

    def __init__(self, env: EnvConfig, spec: EnvSpec, check: Callable[[], None]) -> None:
        """`check` is called often, and may raise to give up."""
        self.env, self.spec, self.check = env, spec, check

    @spent_on(ENVIRONMENT)
    def returns(self, teams: Teams, seed: int, episodes: int) -> NDArray[np.float64]:
        """Returns as [team, episode]. The seed alone decides the starts, so teams share them."""
        distinct = [*dict.fromkeys(map(tuple, teams))]
        owners = np.repeat(np.arange(len(distinct)), episodes)
        seeds = np.tile(np.array(training_seeds(seed, episodes), np.uint32), len(distinct))
        returns, lengths = self._play(distinct, owners, seeds)
        self.steps += int(lengths.sum())
        rows = [distinct.index(tuple(team)) for team in teams]
        return np.asarray(returns, np.float64).reshape(-1, episodes)[rows]

    def credit(self, team: Sequence[Rules], seed: int, episodes: int) -> NDArray[np.float64]:
        """For each agent, the mean return that is lost when it alone does nothing."""
        idle = idle_rules(self.spec)
        without = [[*team[:agent], idle, *team[agent + 1 :]] for agent in range(len(team))]
        means = self.returns([team, *without], seed, episodes).mean(axis=1)
        return np.asarray(means[0] - means[1:])

    def close(self) -> None:  # noqa: B027
        """Release any environments and processes."""

    @abstractmethod
    def _play(self, teams: Teams, owners: NDArray[Any], seeds: NDArray[Any]) -> NDArray[Any]:
        """Play each seed with the team that owns it. Gives [return and length, episode]."""
