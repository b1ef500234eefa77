"""Gymnasium's CartPole-v1 in pure JAX, for training. Scores come from the original."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from coachbox.configs.schemas.envs.builtin import CartPole
from coachbox.envs.classic.real_cartpole import (
    FRAMES_PER_SECOND,
    MAX_ANGLE,
    MAX_X,
    cartpole_overview,
    cartpole_scene,
    cartpole_spec,
)
from coachbox.envs.core.jax_env import JaxEnv, Outcome
from coachbox.runlog.records.scene import Scene

_GRAVITY = 9.8
_PUSH = 10 / 1.1
"""The acceleration that the force would give the cart and the pole as one body."""
_POLE_SHARE = 0.1 / 1.1
"""The pole's share of the mass."""
_HALF_POLE = 0.5
_DT = 0.02


class CartPoleState(NamedTuple):
    """One episode of CartPole."""

    motion: Array  # [x, velocity, angle, angular velocity]
    steps: Array


class CartPoleEnv(JaxEnv[CartPoleState]):
    """The cart and pole of Barto, Sutton and Anderson (1983), in Euler steps."""

    frames_per_second = FRAMES_PER_SECOND

    def __init__(self, config: CartPole) -> None:
        self.config = config
        self.spec = cartpole_spec(config)

    def reset(self, key: Array) -> CartPoleState:
        return CartPoleState(jax.random.uniform(key, (4,), jnp.float32, -0.05, 0.05), jnp.int32(0))

    def step(
        self, state: CartPoleState, actions: Array, key: Array
    ) -> tuple[CartPoleState, Outcome]:
        _, velocity, angle, spin = state.motion
        sin, cos = jnp.sin(angle), jnp.cos(angle)
        drive = jnp.where(actions[0] == 1, _PUSH, -_PUSH) + _POLE_SHARE * _HALF_POLE * spin**2 * sin
        tipping = (_GRAVITY * sin - drive * cos) / (_HALF_POLE * (4 / 3 - _POLE_SHARE * cos**2))
        acceleration = drive - _POLE_SHARE * _HALF_POLE * tipping * cos
        motion = state.motion + _DT * jnp.stack([velocity, acceleration, spin, tipping])

        steps = state.steps + 1
        fell = (jnp.abs(motion[0]) > MAX_X) | (jnp.abs(motion[2]) > MAX_ANGLE)
        timed_out = steps >= self.config.max_steps
        outcome = Outcome(jnp.float32(1), fell, timed_out, success=timed_out & ~fell)
        return CartPoleState(motion, steps), outcome

    def observe(self, state: CartPoleState) -> Array:
        return state.motion[None]

    def scene(self, state: CartPoleState) -> Scene:
        return cartpole_scene(np.asarray(state.motion))

    def overview(self, state: CartPoleState) -> dict[str, float]:
        return cartpole_overview(np.asarray(state.motion))
