"""Drawing random navigation maps: their walls, mazes and altars.

Training draws a map for every environment at every step, in case its episode has ended. So a map is
a few numbers made from a few random words, with no loop, sort or search, and its cells are worked
out only where the agent looks.

`Walls` and `Maze` are the terrains, on which every free cell can be reached from every other. Their
`draw` makes a layout from `words` random 32-bit words, and leaves free the cells given as
[cell, 2]. Their `blocked` gives a layout's walls as booleans of [row, column], with any value off
the map. Given NumPy arrays, as for a scene, it does not call JAX.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from coachbox.configs.schemas.envs.builtin import Navigation, NavigationMaze, NavigationWalls
from coachbox.envs.grids.moves import crossings


def _below(noise: Array, limit: Array | int) -> Array:
    """A whole number under `limit` from the lower 16 bits of each random word."""
    return (noise & 0xFFFF).astype(jnp.int32) * limit >> 16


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
        own = altar + count * _below(noise[1:], (ring - altar + count - 1) // count)
        place = own + _below(noise[0], ring)
        place = jnp.where(place < ring, place, place - ring)
        quarter_on = jnp.where(place < distance, place + 3 * distance, place - distance)
        zigzag = jnp.abs(jnp.stack([place, quarter_on], axis=1) - 2 * distance[:, None])
        return self._stride * (zigzag - distance[:, None])


class Walls:
    """Square plots with lanes between them, and one wall across each plot.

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
        top = self._corners[:, 0] + _below(noise[0], length + 1)
        left = self._corners[:, 1] + _below(noise[0] >> 16, length + 1)
        upright = noise[1:] >> 31 == 1

        down, across = keep_free[:, :1] - top, keep_free[:, 1:] - left  # [cell, wall]
        inside = (down >= 0) & (down < length) & (across >= 0) & (across < length)
        taken = jnp.where(inside, 1 << jnp.where(upright, across, down), 0)
        free = (2**length - 1) & ~jnp.bitwise_or.reduce(taken, axis=0)
        line = _next_set_bit(free, _below(noise[1:], length))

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


class Maze:
    """Rooms at every second cell, one of which is the centre.

    The top row of rooms is one corridor. Every other row is cut into runs, and each run has one
    door to the row above. A layout is [2, row] with a bit for each room: its doors east and north.
    """

    def __init__(self, config: NavigationMaze) -> None:
        self._top, self._left = config.height // 2 % 2, config.width // 2 % 2
        self._rows = (config.height - self._top + 1) // 2
        self._columns = (config.width - self._left + 1) // 2
        self.words = 2 * self._rows

    def draw(self, noise: Array, keep_free: Array) -> Array:
        # Altars stand in rooms, which are always free.
        cuts, offers = noise.reshape(2, self._rows)
        rooms, last = np.uint32(2**self._columns - 1), np.uint32(2 ** (self._columns - 1))
        is_top = np.arange(self._rows) == 0
        ends = jnp.where(is_top, 0, cuts & rooms) | last
        starts = (ends << 1 | 1) & rooms
        offers = offers & rooms | ends
        # Subtracting a run's first bit borrows from its lowest offer, and from no other.
        north = jnp.where(is_top, 0, offers & ~(offers - starts))
        return jnp.stack([~ends & rooms, north])

    def blocked(self, layout: Array, rows: Array, columns: Array) -> Array:
        y, x = rows[:, None] - self._top, columns - self._left
        # A door belongs to the room west or south of it.
        row, column = (y + 1) >> 1, x >> 1
        inside = (y >= 0) & (row < self._rows) & (x >= 0) & (column < self._columns)
        doors = layout[:, row.clip(0, self._rows - 1)] >> column.clip(0, 31).astype(np.uint32)
        east, north = doors & 1 == 1
        room_row, room_column = y & 1 == 0, x & 1 == 0
        free: Array = room_row & (room_column | east) | room_column & north
        return ~(inside & free)
