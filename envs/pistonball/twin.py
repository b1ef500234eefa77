"""Pistonball's rules in pure JAX, for training. Scores come from the original."""

from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.spaces import Box
from jax import Array

from coachbox.configs.schemas.envs.builtin import Pistonball
from coachbox.envs.core.jax_env import JaxEnv, Outcome
from coachbox.envs.pistonball import physics, world
from coachbox.envs.pistonball.physics import Ball, Memory, run_as_one_kernel
from coachbox.envs.pistonball.world import BALL_RADIUS, DT, PISTON_STEP, PISTON_WIDTH, World

TIME_PENALTY = 0.1
_NEAR_BALL = np.arange(-3, 4)
"""The pistons whose heights the critic also sees by their place relative to the ball."""


class TwinState(NamedTuple):
    """One episode of the twin."""

    ball: Ball
    memory: list[Memory]
    heights: Array  # [piston]
    start_distance: Array
    cycle: Array


class PistonballTwin(JaxEnv[TwinState]):
    """A `JaxEnv` with the starts, rewards and endings of PettingZoo's Pistonball."""

    def __init__(self, config: Pistonball) -> None:
        self.config = config
        state_space = Box(-np.inf, np.inf, (7 + len(_NEAR_BALL) + config.num_pistons,))
        self.spec = replace(world.spec(config), state_space=state_space)

    def reset(self, key: Array) -> TwinState:
        count = self.config.num_pistons
        draws = jax.random.uniform(key, (3 + count,))
        x = count * PISTON_WIDTH - 100 + jnp.floor(draws[0] * 61)
        start = World(
            x=jnp.maximum(x, BALL_RADIUS + 1),
            y=21 + jnp.floor(draws[1] * 31),
            vx=jnp.float32(0),
            vy=jnp.float32(0),
            spin=(2 * draws[2] - 1) * world.MAX_SPIN,
            heights=jnp.floor(draws[3:] * 8) * PISTON_STEP,
        )
        return self.start_from(start)

    def start_from(self, start: World) -> TwinState:
        """Begin an episode from a given world, such as one copied out of the original."""
        x, y, vx, vy, spin, heights = (jnp.asarray(value, jnp.float32) for value in start)
        ball = Ball(x, y, vx, vy, spin, push_x=jnp.float32(0), push_y=jnp.float32(0))
        return TwinState(ball, physics.no_contacts(), heights, _distance_to_goal(x), jnp.int32(0))

    def step(self, state: TwinState, actions: Array, key: Array) -> tuple[TwinState, Outcome]:
        count = self.config.num_pistons
        if self.config.action_mode == "discrete":
            moves = actions - 1
        else:
            moves = jnp.clip(actions.reshape(count), -1, 1)
        heights = jnp.clip(state.heights + moves * PISTON_STEP, 0, world.MAX_HEIGHT)
        before_and_after = jnp.concatenate([state.heights, heights])

        def turn(piston: Array, moving: tuple[Ball, list[Memory]]) -> tuple[Ball, list[Memory]]:
            # Physics advances once for each piston, just after that piston has moved.
            def height_of(index: Array) -> Array:
                place = jnp.where(index <= piston, index + count, index)
                return before_and_after.at[place].get(mode="promise_in_bounds")

            return physics.advance(*moving, height_of, count)

        ball, memory = run_as_one_kernel(
            lambda moving: jax.lax.fori_loop(0, count, turn, moving), (state.ball, state.memory)
        )

        distance = _distance_to_goal(ball.x)
        won = distance + ball.vx * DT <= 1
        progress = 100 * (_distance_to_goal(state.ball.x) - distance) / state.start_distance
        cycle = state.cycle + 1
        outcome = Outcome(
            reward=jnp.where(won, progress, progress - TIME_PENALTY),
            terminated=won,
            truncated=cycle >= self.config.max_cycles,
            success=won,
        )
        return TwinState(ball, memory, heights, state.start_distance, cycle), outcome

    def observe(self, state: TwinState) -> Array:
        ball = state.ball
        observations: Array = world.observe(
            World(ball.x, ball.y, ball.vx, ball.vy, ball.spin, state.heights)
        )
        return observations

    def global_state(self, state: TwinState) -> Array:
        ball, count = state.ball, self.config.num_pistons
        column = ball.x / PISTON_WIDTH
        near = jnp.clip(column.astype(jnp.int32) + _NEAR_BALL, 0, count - 1)
        motion = [
            2 * column / count - 1,
            2 * (column % 1) - 1,
            2 * ball.y / world.MAX_HEIGHT - 1,
            ball.vx / 100,
            ball.vy / 100,
            ball.spin / 4,
            state.start_distance / (count * PISTON_WIDTH),
        ]
        heights = 2 * state.heights / world.MAX_HEIGHT - 1
        return jnp.concatenate([jnp.stack(motion), heights[near], heights])


def _distance_to_goal(x: Array) -> Array:
    """Whole pixels between the ball and the left wall."""
    return jnp.maximum(jnp.floor(x - BALL_RADIUS), 0)
