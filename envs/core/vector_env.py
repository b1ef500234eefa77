"""The interface of many host environments that are stepped together, for training."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coachbox.envs.core.host_env import Departures
from coachbox.envs.core.spec import EnvSpec, Sight


class VectorStep(NamedTuple):
    """One real transition in every environment. No step is spent on restarting."""

    sight: Sight  # each leaf [env, ...]
    """What to act on next. Where an episode ended, the start of a new one."""
    rewards: NDArray[np.float32]  # [env, spec.reward_count]
    """The rewards to learn from, which may be shaped."""
    terminated: NDArray[np.bool_]  # [env]
    truncated: NDArray[np.bool_]  # [env]
    success: NDArray[np.bool_]  # [env]
    reached: Sight | None
    """Like `sight`, but with the true last sight of each truncated episode. None if none was."""
    raw_rewards: NDArray[np.float32] | None = None  # [env, spec.reward_count]
    """The rewards that count toward a score, if `rewards` are shaped."""
    departures: Mapping[int, Departures] | None = None
    """By environment index, the players who left, with the last observations of the truncated."""
    aborts: Mapping[int, str] | None = None
    """By environment index, the `Ending.fault` of each episode that the engine aborted."""


class VectorEnv(ABC):
    """The same seed and actions give the same episodes. Returned arrays are the caller's.

    A sight has `masks`, `seat` and `present` exactly where the spec calls for them. It has `state`
    where the spec has a `state_space` and the environments give a `global_state`.
    Every method but `close` may raise `EnvError`.
    """

    spec: EnvSpec
    num_envs: int

    @abstractmethod
    def reset(self, seed: int) -> Sight:
        """Start every environment. This and all later starts follow from the seed."""

    @abstractmethod
    def step(self, actions: NDArray[Any]) -> VectorStep:
        """Take actions of [env, agent, ...]. Continuous ones are clipped to their bounds here."""

    def action_scores(self, wanted: NDArray[np.bool_]) -> NDArray[np.float32]:
        """`greedy`'s scores as [env, agent, action]. They are 0 where they are not wanted."""
        raise NotImplementedError

    def take_info(self) -> dict[str, tuple[float, int]]:
        """The sum and the count of each number that the steps have reported since the last call.

        Call it from the thread that steps.
        """
        return {}

    def is_raw_atari(self) -> bool:
        """Whether they are Atari games whose screens nothing has prepared. Ask it in a worker."""
        return False

    @abstractmethod
    def close(self) -> None:
        """Leave no process behind. Another thread may call it to end a `step` that hangs."""
