"""What a rollout leaves to learn from, in NumPy or JAX arrays."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from coachbox.envs.spec import EnvSpec, Sight


class Tally(NamedTuple):
    """Each episode's totals so far."""

    returns: Any  # [env, reward]
    discounted: Any  # [env, reward]
    lengths: Any  # [env]

    @classmethod
    def fresh(cls, num_envs: int, spec: EnvSpec) -> "Tally":
        zeros = np.zeros((num_envs, spec.reward_count), np.float32)
        return cls(zeros, zeros, zeros[:, 0])

    def after(self, rewards: Any, gamma: float) -> "Tally":
        """With one more step."""
        return Tally(self.returns + rewards, gamma * self.discounted + rewards, self.lengths + 1)

    def restarted(self, ended: Any) -> "Tally":
        """Back at zero where an episode has ended."""
        kept = ~ended[:, None]
        return Tally(self.returns * kept, self.discounted * kept, self.lengths * ~ended)


class Transition(NamedTuple):
    """One step of every environment. Each leaf is [env, ...]."""

    sight: Sight
    actions: Array  # [env, agent, ...]
    log_probs: Array  # [env, agent]
    values: Array  # [env, agent or 1]
    rewards: Array  # [env, reward]
    terminated: Array  # [env]
    truncated: Array  # [env]
    success: Array  # [env]
    final_values: Array  # [env, player]
    """Of where the step really led, if it was truncated or is the last of its rollout."""
    tally: Tally


class Experience(NamedTuple):
    """One rollout."""

    steps: Transition  # each leaf [time, env, ...]
    memory: Any  # each leaf [env, player, ...], before the first step

    def episode_totals(self) -> dict[str, Array]:
        """The number of episodes that ended here, and the sums of their results."""
        steps = self.steps
        ended = steps.terminated | steps.truncated
        # The seats' returns would cancel, so a game's is that of the player who begins.
        returns = steps.tally.returns[..., : None if steps.sight.seat is None else 1].mean(axis=-1)
        return {
            "episodes": ended.sum(),
            "episodic_return": (ended * returns).sum(),
            "episodic_length": (ended * steps.tally.lengths).sum(),
            "success_rate": (ended & steps.success).sum(),
        }


class ExperienceBuffer:
    """Gathers a rollout on the host, copying each step once into arrays of the full length."""

    def __init__(self, rollout_length: int, memory: Any = None) -> None:
        self._length = rollout_length
        self._memory = memory
        self._filled = 0
        self._columns: list[Any] = []

    def add(self, step: Transition) -> None:
        """Append a step. The first one settles the shapes."""
        leaves, self._structure = jax.tree.flatten(step)
        if not self._filled:
            self._columns = [np.empty((self._length, *one.shape), one.dtype) for one in leaves]
        for column, leaf in zip(self._columns, leaves, strict=True):
            column[self._filled] = leaf
        self._filled += 1

    def experience(self) -> Experience:
        """The steps so far."""
        columns = [column[: self._filled] for column in self._columns]
        return Experience(jax.tree.unflatten(self._structure, columns), self._memory)
