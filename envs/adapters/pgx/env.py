"""pgx's games, which are compiled together with the trainer."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from gymnasium.spaces import Box, Discrete
from jax import Array

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.envs.adapters.failures import unknown_id
from coachbox.envs.core.jax_env import JaxEnv, Outcome
from coachbox.envs.core.spec import EnvSpec


class PgxState(NamedTuple):
    """A pgx state as plain arrays, since flax can't save typed keys or every pgx state."""

    leaves: tuple[Array, ...]
    first: Array
    """The id of the player in seat 0. pgx draws who starts."""


class PgxEnv(JaxEnv[PgxState]):
    """A game for any number of players."""

    backend = "pgx"
    frames_per_second = 2.0

    def __init__(self, game: Any) -> None:
        self._game = game
        start = jax.eval_shape(lambda: game.init(jax.random.key(0)))
        self._templates, self._structure = jax.tree.flatten(start)
        shape = start.observation.shape
        self.spec = EnvSpec(
            num_agents=1,
            observation_space=Box(0, 1, shape, np.uint8)
            if start.observation.dtype == jnp.bool_
            else Box(-np.inf, np.inf, shape, np.float32),
            action_space=Discrete(start.legal_action_mask.shape[0]),
            seats=game.num_players,
            masked=True,
        )

    def reset(self, key: Array) -> PgxState:
        start = self._game.init(self._storable(key))
        return PgxState(self._packed(start), jnp.asarray(start.current_player, jnp.int32))

    def step(self, state: PgxState, actions: Array, key: Array) -> tuple[PgxState, Outcome]:
        after = self._game.step(self.game_state(state), actions[0], self._storable(key))
        rewards = jnp.roll(after.rewards, -state.first).astype(jnp.float32)
        return PgxState(self._packed(after), state.first), Outcome(
            rewards if self.spec.seats > 1 else rewards[0],
            after.terminated,
            after.truncated & ~after.terminated,
            jnp.asarray(False),
        )

    def observe(self, state: PgxState) -> Array:
        seen = self.game_state(state).observation
        return jnp.asarray(seen, self.spec.observation_space.dtype)[None]

    def legal_actions(self, state: PgxState) -> Array:
        legal = jnp.asarray(self.game_state(state).legal_action_mask, jnp.bool_)
        return (legal | ~legal.any())[None]

    def seat(self, state: PgxState) -> Array | None:
        if self.spec.seats == 1:
            return None
        player = jnp.asarray(self.game_state(state).current_player, jnp.int32)
        return (player - state.first) % self.spec.seats

    def game_state(self, state: PgxState) -> Any:
        """pgx's own state."""
        leaves = [
            jax.random.wrap_key_data(leaf) if _is_key(template) else leaf
            for leaf, template in zip(state.leaves, self._templates, strict=True)
        ]
        return jax.tree.unflatten(self._structure, leaves)

    def _packed(self, game_state: Any) -> tuple[Array, ...]:
        return tuple(
            jax.random.key_data(leaf) if _is_key(template) else jnp.asarray(leaf, template.dtype)
            for leaf, template in zip(jax.tree.leaves(game_state), self._templates, strict=True)
        )

    def _storable(self, key: Array) -> Array:
        """Convert a key that the game stores to the default kind, which `game_state` restores."""
        keeps_one = any(map(_is_key, self._templates))
        return jax.random.key(jax.random.bits(key, dtype=jnp.uint32)) if keeps_one else key


def make(config: ExternalEnv) -> PgxEnv:
    """One of the games that come with pgx."""
    if config.name not in pgx.available_envs():
        raise unknown_id("pgx", config.name, pgx.available_envs())
    if config.env_kwargs:
        raise ConfigError("env_kwargs: a pgx id takes none. Build the game in a factory instead.")
    return PgxEnv(pgx.make(config.name))


def _is_key(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jax.dtypes.prng_key))
