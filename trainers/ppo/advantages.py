"""Generalised advantage estimation (Schulman et al., 2016), for teams and for games."""

import jax
import jax.numpy as jnp
from jax import Array

_Later = tuple[Array, Array, Array, Array]


def generalised_advantages(
    rewards: Array,  # [time, env, player]
    values: Array,  # [time, env, player]
    acting: Array,  # [time, env, player]
    final_values: Array,  # [time, env, player], read at a truncation and at the last step
    terminated: Array,  # [time, env, player or 1]
    truncated: Array,  # [time, env, player or 1]
    gamma: float,
    gae_lambda: float,
    no_final_value: Array | bool = False,  # [env, 1]
) -> Array:
    """How much better than expected each move turned out. It is 0 for a player that did not act.

    Each player has a trajectory of its own moves, and a move earns whatever its player receives
    until that player's next. So a loser's last move is charged with the loss, whoever ends the
    game, and a player may move any number of times in a row.

    Nothing follows a termination. A truncation is only a time limit, so the value of its last
    state still counts. Neither lets credit flow back from the next episode. Where that value is not
    known, the last move before the cut is taken to have turned out as expected.
    """

    def accumulate(later: _Later, step: tuple[Array, ...]) -> tuple[_Later, Array]:
        next_value, next_advantage, earned, blind = later
        reward, value, acted, final_value, ended, over = step
        next_value = jnp.where(ended, final_value, next_value)
        next_advantage = jnp.where(ended, 0, next_advantage)
        earned = jnp.where(ended, 0, earned) + reward
        blind = jnp.where(ended, no_final_value & ~over, blind)
        advantage = earned + gamma * (next_value + gae_lambda * next_advantage) - value
        advantage = jnp.where(blind, 0, advantage)
        later = (
            jnp.where(acted, value, next_value),
            jnp.where(acted, advantage, next_advantage),
            jnp.where(acted, 0, earned),
            blind & ~acted,
        )
        return later, jnp.where(acted, advantage, 0)

    final_values = jnp.where(terminated, 0, final_values)
    zeros = jnp.zeros_like(final_values[-1])
    _, advantages = jax.lax.scan(
        accumulate,
        (final_values[-1], zeros, zeros, jnp.broadcast_to(no_final_value, zeros.shape)),
        (rewards, values, acting, final_values, terminated | truncated, terminated),
        reverse=True,
    )
    return advantages
