"""Walking on a grid. A cell is (row, column), counted from the top left."""

from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

ACTION_NAMES = ("up", "down", "left", "right")
MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)], np.int32)


def moved(cell: Array, action: Array) -> Array:
    """The neighbouring cell that an action leads to, whatever stands there."""
    return cell + jnp.asarray(MOVES)[action]


def marked(cells: Array, chosen: Array, rows: Array, columns: Array) -> Array:
    """Where the chosen ones of up to 32 cells lie, as booleans of [row, column]."""
    in_row = (rows[:, None] == cells[:, 0]) & chosen
    return crossings(in_row, columns[:, None] == cells[:, 1])


def crossings(in_row: Array, in_column: Array) -> Array:
    """Which cells hold an object, given flags of [row, object] and [column, object].

    Objects are packed into bits, so a cell takes one operation for 32 of them. Given NumPy arrays,
    it does not call JAX.
    """
    found: Any = np.zeros((len(in_row), len(in_column)), np.bool_)
    for first in range(0, in_row.shape[1], 32):
        rows, columns = (_packed(flags[:, first : first + 32]) for flags in (in_row, in_column))
        found = (rows[:, None] & columns != 0) | found
    return cast(Array, found)


def first_move(cell: Array, goals: Array, blocked: Array) -> Array:
    """The action that begins a shortest way to the nearest goal, given maps of [row, column]."""
    free = jnp.pad(~blocked, 1)
    rows, columns = (cell + 1 + MOVES).T

    def searching(flood: tuple[Array, Array]) -> Array:
        reached, grew = flood
        return grew & ~reached[rows, columns].any()

    def spread(flood: tuple[Array, Array]) -> tuple[Array, Array]:
        reached = wider = flood[0]
        for move in MOVES:
            wider |= jnp.roll(reached, tuple(move), (0, 1)) & free
        return wider, (wider != reached).any()

    reached, _ = jax.lax.while_loop(searching, spread, (jnp.pad(goals, 1), jnp.bool_(True)))
    return jnp.argmax(reached[rows, columns])


def _packed(flags: Array) -> Array:
    return (flags * (1 << np.arange(flags.shape[1], dtype=np.uint32))).sum(axis=1)
