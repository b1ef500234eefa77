"""The league's player in a rollout. It has one seat in a share of the environments."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.envs.core.spec import Sight
from coachbox.trainers.ppo.networks.agent import Agent, Memory, Params
from coachbox.trainers.ppo.networks.distributions import Categorical
from coachbox.trainers.ppo.networks.inputs import BatchStats

KINDS = ("network", "random", "greedy")


class Rival(NamedTuple):
    """Every kind has weights, read or not, so that one compiled program serves for all."""

    kind: Any
    """Its place in `KINDS`."""
    params: Params
    batch_stats: BatchStats


def rival_seats(config: PPOConfig, first: int, count: int) -> NDArray[Any]:
    """The rival's seat in each of these environments, or -1. It takes the two by turns."""
    places = np.arange(first, first + count) % config.local_num_envs
    before, after = (np.ceil(config.league_share * one).astype(int) for one in (places, places + 1))
    return np.where(after > before, before % 2, -1)


def with_rival(
    agent: Agent,
    rival: Rival,
    seats: NDArray[Any],  # [env]
    sight: Sight,
    memory: Memory,
    own: tuple[Any, Memory],
    greedy_scores: Callable[[NDArray[Any]], Array] | None,
) -> tuple[Categorical, Memory]:
    """The learner's `own` policy and next memory, with the rival's wherever that is to move.

    `greedy_scores` is given the places of the rival's environments.
    """
    places = np.flatnonzero(seats >= 0)
    sight, memory = jax.tree.map(itemgetter(places), (sight, memory))
    shape = len(places), 1, *agent.spec.mask_shape
    legal = jnp.ones(shape, bool) if sight.masks is None else sight.masks

    def network() -> Any:
        return agent.policy(rival.params, rival.batch_stats, sight, memory)

    def any_of(allowed: Array) -> Any:
        return Categorical(jnp.zeros(shape)).among(allowed), memory

    def greedy() -> Any:
        scores = greedy_scores(places) if greedy_scores else jnp.zeros(shape)
        scores = jnp.where(legal & ~jnp.isnan(scores), scores, -jnp.inf)
        return any_of(legal & (scores == scores.max(axis=-1, keepdims=True)))

    def merged(ours: Array, theirs: Array) -> Array:
        moving = (sight.seat == seats[places]).reshape(-1, *(1,) * (ours.ndim - 1))
        return ours.at[places].set(jnp.where(moving, theirs, ours[places]))

    theirs = jax.lax.switch(rival.kind, [network, lambda: any_of(legal), greedy])
    both: tuple[Categorical, Memory] = jax.tree.map(merged, own, theirs)
    return both
