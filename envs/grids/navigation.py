"""Collecting altars on a map that is new in every episode, seen through a small window."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.spaces import Box, Discrete
from jax import Array

from coachbox.configs.schemas.envs.builtin import NavigationMaze, NavigationWalls
from coachbox.envs.core.jax_env import JaxEnv, Outcome
from coachbox.envs.core.spec import EnvSpec
from coachbox.envs.grids.maps import Altars, Maze, Walls
from coachbox.envs.grids.moves import ACTION_NAMES, first_move, marked, moved
from coachbox.runlog.records.scene import Circle, Rectangle, Scene, Shape


class NavigationState(NamedTuple):
    """One episode of navigation. A cell is (row, column), counted from the top left."""

    layout: Array
    """The walls, as `Walls` or `Maze` encodes them."""
    altars: Array  # [altar, 2]
    waiting: Array  # [altar], true until collected
    cell: Array
    steps: Array


class NavigationEnv(JaxEnv[NavigationState]):
    """Navigation in JAX. The window has two channels: walls, and altars not yet collected."""

    def __init__(self, config: NavigationWalls | NavigationMaze) -> None:
        self.config = config
        self.spec = EnvSpec(
            num_agents=1,
            observation_space=Box(0, 1, (config.view_size, config.view_size, 2), np.uint8),
            action_space=Discrete(len(ACTION_NAMES)),
            has_goal=True,
            action_names=ACTION_NAMES,
        )
        self._terrain = Maze(config) if isinstance(config, NavigationMaze) else Walls(config)
        self._altars = Altars(config)

    def reset(self, key: Array) -> NavigationState:
        noise = jax.random.bits(key, (self._altars.words + self._terrain.words,), jnp.uint32)
        centre = jnp.array([self.config.height // 2, self.config.width // 2], jnp.int32)
        altars = centre + self._altars.draw(noise[: self._altars.words])
        layout = self._terrain.draw(noise[self._altars.words :], jnp.vstack([centre, altars]))
        return NavigationState(layout, altars, jnp.ones(len(altars), bool), centre, jnp.int32(0))

    def step(
        self, state: NavigationState, actions: Array, key: Array
    ) -> tuple[NavigationState, Outcome]:
        target = moved(state.cell, actions[0])
        cell = jnp.where(self._blocked(state, target[:1], target[1:])[0], state.cell, target)
        collected = state.waiting & (state.altars == cell).all(axis=1)
        waiting, steps = state.waiting & ~collected, state.steps + 1
        finished = ~waiting.any()
        outcome = Outcome(
            reward=collected.sum(dtype=jnp.float32),
            terminated=finished,
            truncated=(steps >= self.config.max_steps) & ~finished,
            success=finished,
        )
        return state._replace(waiting=waiting, cell=cell, steps=steps), outcome

    def observe(self, state: NavigationState) -> Array:
        size = self.config.view_size
        rows, columns = state.cell[:, None] + np.arange(size) - size // 2
        walls = self._blocked(state, rows, columns)
        altars = marked(state.altars, state.waiting, rows, columns)
        return jnp.stack([walls, altars], axis=-1)[None].astype(jnp.uint8)

    def walls(self, state: NavigationState) -> Array:
        """The whole map as booleans of [row, column], in NumPy for a state of NumPy arrays."""
        return self._blocked(state, np.arange(self.config.height), np.arange(self.config.width))

    def scripted_actions(self, state: NavigationState) -> Array:
        """Walk a shortest way to the altar that is nearest on foot, knowing the whole map."""
        rows, columns = jnp.arange(self.config.height), jnp.arange(self.config.width)
        altars = marked(state.altars, state.waiting, rows, columns)
        return first_move(state.cell, altars, self.walls(state))[None]

    def scene(self, state: NavigationState) -> Scene:
        framed = np.pad(self.walls(state), 1, constant_values=True)
        height, width = framed.shape
        shapes: list[Shape] = []
        for y, row in enumerate(framed[::-1]):
            edges = np.flatnonzero(np.diff(row, prepend=False, append=False)).tolist()
            shapes += [
                Rectangle(x=start, y=y, width=end - start, height=1, colour="ground")
                for start, end in zip(edges[::2], edges[1::2], strict=True)
            ]
        shapes += [
            Rectangle(x=column + 1, y=height - 2 - row, width=1, height=1, colour="goal")
            for row, column in state.altars[state.waiting].tolist()
        ]
        row, column = state.cell.tolist()
        shapes.append(Circle(x=column + 1.5, y=height - 1.5 - row, radius=0.5, colour="agent"))
        return Scene(width=width, height=height, shapes=tuple(shapes), tile=1)

    def overview(self, state: NavigationState) -> dict[str, float]:
        return {
            "altars_left": int(state.waiting.sum()),
            "steps_left": self.config.max_steps - int(state.steps),
        }

    def _blocked(self, state: NavigationState, rows: Any, columns: Any) -> Array:
        off_rows = (rows < 0) | (rows >= self.config.height)
        off_columns = (columns < 0) | (columns >= self.config.width)
        off_map: Array = off_rows[:, None] | off_columns
        return self._terrain.blocked(state.layout, rows, columns) | off_map
