"""Straight walls that never touch one another, and so can't enclose anything."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from coachbox.configs.schemas.envs.builtin import NavigationWalls
from coachbox.envs.grids.moves import crossings
from coachbox.envs.grids.terrain import below


class Walls:
    """A `Terrain` of square plots with lanes between them, and one wall across each plot.

    A layout is [4, wall]: the top row, the left column, and the row and column just past the wall.
    """

    def __init__(self, config: NavigationWalls) -> None:
        self.words = 1 + config.num_walls
        self._length = config.wall_length
        pitch = self._length + 1
        size, plots = np.array([[config.height, config.width], config.plots])
        # All plots shift together by up to one wall, so the lanes are in no fixed place.
        margin = (size + 2 - (plots + 1) * pitch) // 2
        corners = margin + pitch * np.indices(config.plots).reshape(2, -1).T
        remoteness = np.linalg.norm(corners + self._length - 0.5 - size // 2, axis=1)
        self._corners = corners[np.argsort(remoteness, kind="stable")[: config.num_walls]]

    def draw(self, noise: Array, keep_free: Array) -> Array:
        length = self._length
        top = self._corners[:, 0] + below(noise[0], length + 1)
        left = self._corners[:, 1] + below(noise[0] >> 16, length + 1)
        upright = noise[1:] >> 31 == 1

        down, across = keep_free[:, :1] - top, keep_free[:, 1:] - left  # [cell, wall]
        inside = (down >= 0) & (down < length) & (across >= 0) & (across < length)
        taken = jnp.where(inside, 1 << jnp.where(upright, across, down), 0)
        free = (2**length - 1) & ~jnp.bitwise_or.reduce(taken, axis=0)
        line = _next_set_bit(free, below(noise[1:], length))

        top, left = top + jnp.where(upright, 0, line), left + jnp.where(upright, line, 0)
        # Where altars stand on every line of a plot, its wall is left out.
        long = jnp.where(free == 0, 0, length)
        bottom, right = top + jnp.where(upright, long, 1), left + jnp.where(upright, 1, long)
        return jnp.stack([top, left, bottom, right])

    def blocked(self, layout: Array, rows: Array, columns: Array) -> Array:
        top, left, bottom, right = layout
        rows, columns = rows[:, None], columns[:, None]
        return crossings((top <= rows) & (rows < bottom), (left <= columns) & (columns < right))


def _next_set_bit(bits: Array, start: Array) -> Array:
    """The place of the first set bit from `start` upward, or failing that from 0."""
    later = bits >> start << start
    bits = jnp.where(later == 0, bits, later)
    return jax.lax.population_count((bits & -bits) - 1)
