"""Generalised advantage estimation (Schulman et al., 2016), for teams and for games."""

import jax
import jax.numpy as jnp
from jax import Array

_Later = tuple[Array, Array, Array]


def generalised_advantages(
    rewards: Array,  # [time, env, player]
    values: Array,  # [time, env, player]
    acting: Array,  # [time, env, player]
    final_values: Array,  # [time, env, player], read at a truncation and at the last step
    terminated: Array,  # [time, env, player or 1]
    truncated: Array,  # [time, env, player or 1]
    gamma: float,
    gae_lambda: float,
) -> Array:
    """How much better than expected each move turned out. It is 0 for a player that did not act.

    Each player has a trajectory of its own moves, and a move earns whatever its player receives
    until that player's next. So a loser's last move is charged with the loss, whoever ends the
    game, and a player may move any number of times in a row.

    Nothing follows a termination. A truncation is only a time limit, so the value of its last
    state still counts. Neither lets credit flow back from the next episode.
    """

    def accumulate(later: _Later, step: tuple[Array, ...]) -> tuple[_Later, Array]:
        next_value, next_advantage, earned = later
        reward, value, acted, final_value, ended = step
        next_value = jnp.where(ended, final_value, next_value)
        next_advantage = jnp.where(ended, 0, next_advantage)
        earned = jnp.where(ended, 0, earned) + reward
        advantage = earned + gamma * (next_value + gae_lambda * next_advantage) - value
        later = (
            jnp.where(acted, value, next_value),
            jnp.where(acted, advantage, next_advantage),
            jnp.where(acted, 0, earned),
        )
        return later, jnp.where(acted, advantage, 0)

    final_values = jnp.where(terminated, 0, final_values)
    zeros = jnp.zeros_like(final_values[-1])
    _, advantages = jax.lax.scan(
        accumulate,
        (final_values[-1], zeros, zeros),
        (rewards, values, acting, final_values, terminated | truncated),
        reverse=True,
    )
    return advantages
