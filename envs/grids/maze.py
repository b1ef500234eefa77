"""Perfect mazes by the sidewinder method, with every row carved at once."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from coachbox.configs.schemas.envs.builtin import NavigationMaze


class Maze:
    """A `Terrain` of rooms at every second cell, one of which is the centre.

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
