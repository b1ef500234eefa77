"""What stands in the way on a navigation map.

Training draws a map for every environment at every step, in case its episode has ended. So a map
is a few numbers made from a few random words, with no loop, sort or search, and its cells are
worked out only where somebody looks.
"""

from typing import Protocol

import jax.numpy as jnp
from jax import Array


class Terrain(Protocol):
    """A kind of random map, on which every free cell can be reached from every other."""

    words: int
    """How many random 32-bit words `draw` takes."""

    def draw(self, noise: Array, keep_free: Array) -> Array:
        """A new layout that leaves free the cells given as [cell, 2]."""

    def blocked(self, layout: Array, rows: Array, columns: Array) -> Array:
        """The walls as booleans of [row, column]. What it says of cells off the map is void.

        Given NumPy arrays, as for a scene, it does not call JAX.
        """


def below(noise: Array, limit: Array | int) -> Array:
    """A whole number under `limit` from the lower 16 bits of each random word."""
    return (noise & 0xFFFF).astype(jnp.int32) * limit >> 16
