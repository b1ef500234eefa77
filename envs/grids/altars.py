"""Scattering altars around a centre, each at a Poisson-distributed distance."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array

from coachbox.configs.schemas.envs.builtin import Navigation
from coachbox.envs.grids.terrain import below


class Altars:
    """Draws distinct cells. Distances that are too near or off the map are left out of the draw."""

    def __init__(self, config: Navigation) -> None:
        self.words = 1 + config.num_altars
        self._count, self._stride = config.num_altars, config.stride
        # The ring at distance d has 4d cells, and all the altars may land on one ring.
        self._nearest = math.ceil(self._count / 4)
        rate = math.log(config.mean_distance / config.stride)
        logs = np.array(
            [d * rate - math.lgamma(d + 1) for d in range(self._nearest, config.reach + 1)]
        )
        cumulative = np.cumsum(np.exp(logs - logs.max()))
        self._thresholds = np.round(2**16 * cumulative[:-1] / cumulative[-1]).astype(np.uint32)

    def draw(self, noise: Array) -> Array:
        """Rows and columns from the centre, as [altar, 2], from `words` random words."""
        count, altar = self._count, jnp.arange(self._count)
        distance: Array = self._nearest + (noise[1:, None] >> 16 >= self._thresholds).sum(axis=1)
        ring = 4 * distance
        # Each altar has every `count`th cell of a ring to itself. All then turn by one angle.
        own = altar + count * below(noise[1:], (ring - altar + count - 1) // count)
        place = own + below(noise[0], ring)
        place = jnp.where(place < ring, place, place - ring)
        quarter_on = jnp.where(place < distance, place + 3 * distance, place - distance)
        zigzag = jnp.abs(jnp.stack([place, quarter_on], axis=1) - 2 * distance[:, None])
        return self._stride * (zigzag - distance[:, None])
