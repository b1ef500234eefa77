"""Visiting stations in the order in which they lit up, once they have gone dark."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.spaces import Box, Discrete
from jax import Array

from coachbox.configs.schemas.envs.builtin import MemorySequence
from coachbox.envs.core.jax_env import JaxEnv, Outcome
from coachbox.envs.core.spec import EnvSpec
from coachbox.envs.grids.moves import ACTION_NAMES, first_move, marked, moved
from coachbox.runlog.records.scene import Circle, Colour, Rectangle, Scene, Shape

SIZE = 5
_SIDES = [(2, 0), (2, 4)]
_DIAGONALS = [(1, 1), (1, 3), (3, 1), (3, 3)]
STATIONS = {2: _SIDES, 4: _DIAGONALS, 6: _DIAGONALS + _SIDES}


class MemoryState(NamedTuple):
    """One episode of the memory task."""

    turns: Array  # [station], its place in the order
    visits: Array
    cell: Array  # (row, column), from the top left
    steps: Array


class MemoryEnv(JaxEnv[MemoryState]):
    """Each of n stations pays 1/n in its turn, and ends the episode if it is entered before that.

    The agent can't move while a station is lit, and after that sees only what it has done itself.
    So a policy without memory guesses, and succeeds at most once in n! episodes.

    An observation is flags: the agent's row, its column, the lit station, and those visited.
    """

    frames_per_second = 3.0

    def __init__(self, config: MemorySequence) -> None:
        self.config = config
        self.spec = EnvSpec(
            num_agents=1,
            observation_space=Box(0, 1, (2 * SIZE + 2 * config.num_stations,), np.uint8),
            action_space=Discrete(len(ACTION_NAMES)),
            has_goal=True,
            action_names=ACTION_NAMES,
        )
        self._stations = np.array(STATIONS[config.num_stations], np.int32)

    def reset(self, key: Array) -> MemoryState:
        count = self.config.num_stations
        # The lowest bits break ties.
        lots = jax.random.bits(key, (count,), jnp.uint32) << 3 | np.arange(count, dtype=np.uint32)
        turns = (lots[:, None] > lots).sum(axis=1, dtype=jnp.int32)
        return MemoryState(turns, jnp.int32(0), jnp.full(2, SIZE // 2, jnp.int32), jnp.int32(0))

    def step(self, state: MemoryState, actions: Array, key: Array) -> tuple[MemoryState, Outcome]:
        target = moved(state.cell, actions[0]).clip(0, SIZE - 1)
        cell = jnp.where(state.steps < self.config.showing, state.cell, target)
        entered = (cell == self._stations).all(axis=1)
        right = (entered & (state.turns == state.visits)).any()
        wrong = (entered & (state.turns > state.visits)).any()
        visits, steps = state.visits + right, state.steps + 1
        finished = visits == self.config.num_stations
        outcome = Outcome(
            reward=right.astype(jnp.float32) / self.config.num_stations,
            terminated=finished | wrong,
            truncated=(steps >= self.config.max_steps) & ~(finished | wrong),
            success=finished,
        )
        return MemoryState(state.turns, visits, cell, steps), outcome

    def observe(self, state: MemoryState) -> Array:
        place = (state.cell[:, None] == np.arange(SIZE)).reshape(-1)
        flags = jnp.concatenate([place, self._lit(state), state.turns < state.visits])
        return flags[None].astype(jnp.uint8)

    def scripted_actions(self, state: MemoryState) -> Array:
        """Walk to the next station, around those whose turn is later."""
        stations, lines = jnp.asarray(self._stations), jnp.arange(SIZE)
        goal = marked(stations, state.turns == state.visits, lines, lines)
        later = marked(stations, state.turns > state.visits, lines, lines)
        return first_move(state.cell, goal, later)[None]

    def scene(self, state: MemoryState) -> Scene:
        colours: dict[tuple[int, ...], Colour] = {
            station: "active" if lit else "goal" if turn < state.visits else "ground"
            for station, lit, turn in zip(
                STATIONS[self.config.num_stations], self._lit(state), state.turns, strict=True
            )
        }
        shapes: list[Shape] = []
        for row, column in np.ndindex(SIZE, SIZE):
            side = 0.8 if (row, column) in colours else 0.1
            x, y = column + 0.5 - side / 2, SIZE - row - 0.5 - side / 2
            colour = colours.get((row, column), "ground")
            shapes.append(Rectangle(x=x, y=y, width=side, height=side, colour=colour))
        row, column = state.cell.tolist()
        shapes.append(Circle(x=column + 0.5, y=SIZE - row - 0.5, radius=0.3, colour="agent"))
        return Scene(width=SIZE, height=SIZE, shapes=tuple(shapes), tile=1)

    def overview(self, state: MemoryState) -> dict[str, float]:
        return {
            "showing_left": max(0, self.config.showing - int(state.steps)),
            "stations_left": self.config.num_stations - int(state.visits),
            "steps_left": self.config.max_steps - int(state.steps),
        }

    def _lit(self, state: MemoryState) -> Array:
        return state.turns == state.steps * self.config.num_stations // self.config.showing
