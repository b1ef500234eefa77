"""The data of a rollout, in NumPy or JAX arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from coachbox.configs.schemas.base import checked_device
from coachbox.envs.core.spec import EnvSpec, Observations, Sight


class EpisodeTotals(NamedTuple):
    """Each episode's totals so far."""

    returns: Any  # [env, reward], as they are scored
    discounted: Any  # [env, reward], as they are learned from
    lengths: Any  # [env]

    @classmethod
    def fresh(cls, num_envs: int, spec: EnvSpec) -> "EpisodeTotals":
        zeros = np.zeros((num_envs, spec.reward_count), np.float32)
        return cls(zeros, zeros, zeros[:, 0])

    def after(self, rewards: Any, gamma: float, raw_rewards: Any = None) -> "EpisodeTotals":
        """Add a step. `raw_rewards` are the environment's own, if `rewards` are shaped."""
        returns = self.returns + (rewards if raw_rewards is None else raw_rewards)
        return EpisodeTotals(returns, gamma * self.discounted + rewards, self.lengths + 1)

    def restarted(self, ended: Any) -> "EpisodeTotals":
        """Back at zero where an episode has ended."""
        kept = ~ended[:, None]
        return EpisodeTotals(self.returns * kept, self.discounted * kept, self.lengths * ~ended)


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
    """The values of the state reached, if the step was truncated or is its rollout's last."""
    totals: EpisodeTotals
    logits: Array | None = None  # [env, agent, ..., action], where actions are discrete
    player_terminated: Array | None = None  # [env, player]
    player_truncated: Array | None = None  # [env, player]
    """Where one player's trajectory ends apart from the episode, as when the others go on."""
    info: Mapping[str, Array] | None = None  # [env], from a JAX environment

    @property
    def obs(self) -> Observations:
        """What each agent saw."""
        return self.sight.observations

    @property
    def dones(self) -> Array:
        """Where the step is the first of its episode."""
        return jnp.equal(self.totals.lengths, 1)

    @property
    def next_dones(self) -> Array:
        """Where the step ends its episode, by its rules or by a time limit."""
        return self.terminated | self.truncated

    @property
    def mains(self) -> Array:
        """Where the first seat moves, which outside a game is everywhere."""
        seat = self.sight.seat
        return jnp.ones_like(self.terminated) if seat is None else jnp.equal(seat, 0)


class Experience(NamedTuple):
    """One rollout."""

    steps: Transition  # each leaf [time, env, ...]
    memory: Any  # each leaf [env, player, ...], before the first step

    @classmethod
    def joined(cls, parts: Sequence["Experience"]) -> "Experience":
        """Rollouts of different environments as one, on the host."""
        if len(parts) == 1:
            return parts[0]
        steps, memories = zip(*parts, strict=True)
        return cls(
            jax.tree.map(lambda *leaves: np.concatenate(leaves, axis=1), *steps),
            jax.tree.map(lambda *leaves: np.concatenate(leaves, axis=0), *memories),
        )

    def episode_totals(self) -> dict[str, Array]:
        """The number of episodes that ended here, and the sums of their results."""
        steps = self.steps
        ended = steps.next_dones & (steps.totals.lengths > 0)  # An aborted one has no totals.
        # The seats' returns would cancel, so a game's is that of the player who begins.
        returns = steps.totals.returns[..., : None if steps.sight.seat is None else 1].mean(axis=-1)
        return {
            "episodes": ended.sum(),
            "episodic_return": (ended * returns).sum(),
            "episodic_length": (ended * steps.totals.lengths).sum(),
            "success_rate": (ended & steps.success).sum(),
        }


class ExperienceBuffer:
    """Gathers a rollout on the host, copying each step once into arrays of the full length."""

    def __init__(
        self, num_envs: int, rollout_length: int, device: str | None = None, *, memory: Any = None
    ) -> None:
        """`device` is where the finished rollout goes. `memory` is the agent's, before it."""
        self._num_envs, self._length = num_envs, rollout_length
        self._device = None if device is None else _device_named(device)
        self._memory = memory
        self._filled = 0
        self._columns: list[Any] = []

    def add(self, step: Transition) -> None:
        """Append a step. The first one settles the shapes."""
        if self._filled == self._length:
            raise ValueError(f"the buffer holds its {self._length} steps already")
        if len(step.rewards) != self._num_envs:
            raise ValueError(
                f"the step is of {len(step.rewards)} environments, not {self._num_envs}"
            )
        leaves, self._structure = jax.tree.flatten(step)
        if not self._filled:
            self._columns = [np.empty((self._length, *one.shape), one.dtype) for one in leaves]
        for column, leaf in zip(self._columns, leaves, strict=True):
            column[self._filled] = leaf
        self._filled += 1

    def experience(self) -> Experience:
        """The steps so far."""
        if not self._filled:
            raise ValueError("the buffer holds no step yet")
        columns = [column[: self._filled] for column in self._columns]
        gathered = Experience(jax.tree.unflatten(self._structure, columns), self._memory)
        return jax.device_put(gathered, self._device) if self._device else gathered


def _device_named(name: str) -> Any:
    kind, _, number = checked_device(name).partition(":")
    return jax.local_devices(backend=None if kind == "auto" else kind)[int(number or 0)]
