"""Scaling and normalising observations and rewards for the networks."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.spaces import Box, Dict
from jax import Array
from numpy.typing import NDArray

from coachbox.envs.core.spec import EnvSpec, Sight

BatchStats = Mapping[str, Any]
"""`RunningStats` of whichever of `observations`, `state` and `returns` a run normalises."""

_LARGEST_BOUND = 1e6
"""Environments write the largest float, or some such number, where they mean no bound."""
_WIDE = 1e3
CLIP = 10.0


class RunningStats(NamedTuple):
    """The mean and variance of all samples so far. They change only between rollouts."""

    mean: Array
    variance: Array
    seen: Array

    @classmethod
    def fresh(cls, shape: tuple[int, ...] = ()) -> "RunningStats":
        """Statistics that leave values unscaled, until the first samples replace them."""
        return cls(jnp.zeros(shape), jnp.ones(shape), jnp.zeros(()))

    def including(self, samples: Array, real: Array | None = None) -> "RunningStats":
        """Add samples of [..., *shape], of which only the `real` ones count."""
        axes = tuple(range(samples.ndim - self.mean.ndim))
        real = jnp.ones(samples.shape[: len(axes)], bool) if real is None else real
        where = real.reshape(*real.shape, *(1,) * self.mean.ndim)
        samples, added = samples.astype(jnp.float32), real.sum(dtype=jnp.float32)
        shift, share = samples.mean(axes, where=where) - self.mean, added / (self.seen + added)
        variance = (1 - share) * (self.variance + share * shift**2)
        variance += share * samples.var(axes, where=where)
        return RunningStats(self.mean + share * shift, variance, self.seen + added)

    def scaled(self, values: Array) -> Array:
        """Divide by the standard deviation, and clip outliers."""
        return jnp.clip(values / jnp.sqrt(self.variance + 1e-8), -CLIP, CLIP)


def boxes_of(spec: EnvSpec) -> Any:
    """The observation space as a tree like the observations."""
    space = spec.observation_space
    return dict(space.spaces) if isinstance(space, Dict) else space


def blank_sight(spec: EnvSpec, *batch: int) -> Sight:
    """A sight of zeros, for its shapes."""
    agents = (*batch, spec.num_agents)
    return Sight(
        jax.tree.map(lambda box: np.zeros((*agents, *box.shape), box.dtype), boxes_of(spec)),
        seat=np.zeros(batch, np.int32) if spec.seats > 1 else None,
        state=np.zeros((*batch, *spec.state_space.shape), np.float32) if spec.state_space else None,
    )


def centre_and_reach(box: Box) -> tuple[Array, Array]:
    """The middle of each range and half its width, or 0 and 1 where there is no bound."""
    low, high = box.low.astype(np.float64), box.high.astype(np.float64)
    bounded = (np.maximum(abs(low), abs(high)) < _LARGEST_BOUND) & (high > low)
    low, high = np.where(bounded, low, -1), np.where(bounded, high, 1)
    return _compact((high + low) / 2), _compact((high - low) / 2)


def has_wide_bounds(box: Box) -> NDArray[np.bool_]:
    """Where bounds are too far apart to tell the usual size of a value, or one is missing."""
    low, high = box.low.astype(np.float64), box.high.astype(np.float64)
    has_a_bound = np.minimum(abs(low), abs(high)) < _LARGEST_BOUND
    return np.asarray(has_a_bound & (high > low + _WIDE))


def nearest_to_zero(box: Box) -> NDArray[np.float32]:
    """The smallest value within the bounds."""
    return np.asarray(np.clip(0, box.low, box.high), np.float32)


def within_bounds(values: Array, box: Box, *, log_if_wide: bool) -> Array:
    """Bounded values brought within -1 and 1. Images, counts and flags keep their zeros."""
    values, (centre, reach) = values.astype(jnp.float32), centre_and_reach(box)
    if len(box.shape) > 1 or not np.issubdtype(box.dtype, np.floating):
        scaled = values * (1 / (abs(centre) + reach))
    else:
        scaled = (values - centre) * (1 / reach)
    if log_if_wide and (wide := has_wide_bounds(box)).any():
        return jnp.where(wide, jnp.arcsinh(values - nearest_to_zero(box)), scaled)
    return scaled


def fresh_stats(
    spec: EnvSpec, *, observations: bool, rewards: bool, but: Collection[str] = ()
) -> BatchStats:
    """The normalisers of a run that has seen nothing, for all keys `but` these."""
    stats: dict[str, Any] = {"returns": RunningStats.fresh()} if rewards else {}
    if observations:
        boxes = boxes_of(spec)
        boxes = {key: boxes[key] for key in boxes if key not in but} if but else boxes
        stats["observations"] = jax.tree.map(lambda box: RunningStats.fresh(box.shape), boxes)
        if spec.state_space:
            stats["state"] = RunningStats.fresh(spec.state_space.shape)
    return stats


def including_sights(stats: BatchStats, sights: Sight) -> BatchStats:
    """The normalisers after these sights."""
    stats = dict(stats)
    if "observations" in stats:
        seen, kept = sights.observations, stats["observations"]
        stats["observations"] = jax.tree.map(
            lambda seen, running: running.including(seen, sights.present),
            {key: seen[key] for key in kept} if isinstance(kept, dict) else seen,
            stats["observations"],
        )
    if "state" in stats:
        stats["state"] = stats["state"].including(sights.state)
    return stats


def standardised(sight: Sight, stats: BatchStats) -> Sight:
    """A sight in standard deviations from the mean."""

    def standardise(values: Array, running: RunningStats) -> Array:
        return running.scaled(values - running.mean)

    observations = jax.tree.map(standardise, sight.observations, stats["observations"])
    state = None if sight.state is None else standardise(sight.state, stats["state"])
    return sight._replace(observations=observations, state=state)


def _compact(values: Any) -> Array:
    """A scalar if all values are equal, so that no array of constants is compiled in."""
    return jnp.asarray(values.flat[0] if (values == values.flat[0]).all() else values, jnp.float32)
