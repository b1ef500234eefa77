"""Connect Four in pure JAX. A column is a whole number whose bits are discs, lowest first."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.spaces import Box, Discrete
from jax import Array

from coachbox.configs.schemas.envs.builtin import ConnectFour
from coachbox.envs.core.jax_env import JaxEnv, Outcome
from coachbox.envs.core.spec import EnvSpec
from coachbox.runlog.records.scene import Circle, Colour, Rectangle, Scene, Shape

ROWS, COLUMNS = 6, 7
_FULL = 2**ROWS - 1
_CENTRAL = np.array([0, 1, 1, 1, 1, 1, 0], np.float32)
_SEAT_COLOURS: tuple[Colour, ...] = ("agent", "object")


class Board(NamedTuple):
    """One game, from the side of the player to move."""

    mine: Array  # [column]
    theirs: Array  # [column]
    moves: Array


class ConnectFourEnv(JaxEnv[Board]):
    """Four in a line win 1 and cost the other seat 1. A disc in a full column loses."""

    frames_per_second = 2.0

    def __init__(self, config: ConnectFour) -> None:
        self.spec = EnvSpec(
            num_agents=1,
            observation_space=Box(0, 1, (ROWS, COLUMNS, 2), np.uint8),
            action_space=Discrete(COLUMNS),
            seats=2,
            masked=True,
            action_names=tuple(str(column + 1) for column in range(COLUMNS)),
        )

    def reset(self, key: Array) -> Board:
        empty = jnp.zeros(COLUMNS, jnp.int32)
        return Board(empty, empty, jnp.int32(0))

    def step(self, state: Board, actions: Array, key: Array) -> tuple[Board, Outcome]:
        board = _drop(state, actions[0])
        won, forfeited = _has_line(board.theirs), (board.theirs == state.mine).all()
        result = won.astype(jnp.float32) - forfeited
        outcome = Outcome(
            reward=jnp.where(jnp.arange(2) == self.seat(state), result, 0 - result),
            terminated=won | forfeited | (board.moves >= ROWS * COLUMNS),
            truncated=jnp.bool_(False),
            success=jnp.bool_(False),
        )
        return board, outcome

    def observe(self, state: Board) -> Array:
        discs = jnp.stack([state.mine, state.theirs], axis=-1)
        from_the_top = jnp.arange(ROWS - 1, -1, -1).reshape(1, ROWS, 1, 1)
        return (discs[None, None] >> from_the_top & 1).astype(jnp.uint8)

    def legal_actions(self, state: Board) -> Array:
        return jnp.not_equal(state.mine | state.theirs, _FULL)[None]

    def seat(self, state: Board) -> Array:
        return state.moves & 1

    def action_scores(self, state: Board) -> Array:
        """Win; else block; else leave the opponent no win; else keep off the edges."""
        passed = Board(state.theirs, state.mine, state.moves)
        replies = jax.vmap(lambda column: _wins(_drop(state, column)))(jnp.arange(COLUMNS))
        return (8 * _wins(state) + 4 * _wins(passed) - 2 * replies.any(axis=1) + _CENTRAL)[None]

    def scene(self, state: Board) -> Scene:
        seat = int(state.moves) % 2
        shapes: list[Shape] = []
        for column in range(COLUMNS):
            for row in range(ROWS):
                x, y = column + 0.5, row + 0.5
                mine, theirs = (int(side[column]) >> row & 1 for side in (state.mine, state.theirs))
                if mine or theirs:
                    shapes.append(Circle(x=x, y=y, radius=0.4, colour=_SEAT_COLOURS[seat ^ theirs]))
                else:
                    shapes.append(
                        Rectangle(x=x - 0.1, y=y - 0.1, width=0.2, height=0.2, colour="ground")
                    )
        return Scene(width=COLUMNS, height=ROWS, shapes=tuple(shapes), tile=1)

    def overview(self, state: Board) -> dict[str, float]:
        return {"moves": int(state.moves), "seat": int(state.moves) % 2}


def _drop(board: Board, column: Array) -> Board:
    """The board after this move, from the other side."""
    # A stack of discs is a run of ones, so adding 1 carries into the first free place.
    landing = ((board.mine | board.theirs) + 1) & _FULL
    disc = jnp.where(jnp.arange(COLUMNS) == column, landing, 0)
    return Board(board.theirs, board.mine | disc, board.moves + 1)


def _has_line(discs: Array) -> Array:
    upright = discs & discs >> 1 & discs >> 2 & discs >> 3
    a, b, c, d = (discs[offset : offset + COLUMNS - 3] for offset in range(4))
    across = (a & b & c & d) | (a & b >> 1 & c >> 2 & d >> 3) | (a >> 3 & b >> 2 & c >> 1 & d)
    return upright.any() | across.any()


def _wins(board: Board) -> Array:
    """For each column, whether the player to move wins by it."""
    return jax.vmap(lambda column: _has_line(_drop(board, column).theirs))(jnp.arange(COLUMNS))
