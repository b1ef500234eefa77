"""Running means and variances, for normalising observations and rewards."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

_CLIP = 10.0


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
        return jnp.clip(values / jnp.sqrt(self.variance + 1e-8), -_CLIP, _CLIP)

    def standardised(self, values: Array) -> Array:
        """Subtract the mean, and then scale."""
        return self.scaled(values - self.mean)
