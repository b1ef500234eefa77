"""The agent: its networks as pure functions, fitted to one environment's spaces."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax.errors import InvalidRngError
from gymnasium.spaces import Box, MultiDiscrete
from jax import Array
from numpy.typing import NDArray

from coachbox.configs.code import described, line_of
from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.agents import AgentConfig
from coachbox.envs.core.spec import EnvSpec, Sight
from coachbox.trainers.ppo.networks import modules
from coachbox.trainers.ppo.networks.card_encoder import CardEncoder, standardised_tables
from coachbox.trainers.ppo.networks.continuous import ContinuousActions
from coachbox.trainers.ppo.networks.distributions import (
    Categorical,
    Distribution,
    MultiCategorical,
)
from coachbox.trainers.ppo.networks.inputs import (
    BatchStats,
    blank_sight,
    boxes_of,
    fresh_stats,
    standardised,
    within_bounds,
)

Params = Mapping[str, Any]
Memory = Any
"""The recurrent state of each agent or seat, with leaves of [env, player, ...]. None without."""


class Prediction(NamedTuple):
    """The actor's and the critic's outputs."""

    policy: Distribution  # [..., agent]
    values: Array  # [..., agent], or [..., 1] from a central critic of the team


class Agent:
    """The encoder, core, actor and critic. Every player has a memory of its own.

    Where agents don't all share networks, each parameter has a leading axis for their kind.
    """

    def __init__(self, config: AgentConfig, spec: EnvSpec) -> None:
        if config.central_critic is False:
            spec = replace(spec, state_space=None)
        self.config = config
        self.spec = spec
        self._kinds = _kinds_of_agents(config, spec)
        space = spec.action_space
        self._continuous = ContinuousActions(config, space) if isinstance(space, Box) else None
        self.reads_tables = spec.tables is not None and not (config.encoder or config.conv_layers)
        """Whether the actor gives a vector to match with each option's, in place of logits."""
        self._encoder = (
            CardEncoder(config, spec) if self.reads_tables else modules.encoder_of(config)
        )
        self._core = modules.core_of(config)
        if self._continuous:
            outputs = self._continuous.output_count
        else:
            outputs = config.option_size if self.reads_tables else math.prod(spec.mask_shape)
        self._actor = modules.head_of(config, "actor", outputs)
        central = spec.state_space is not None and spec.own_rewards
        self._critic = modules.head_of(config, "critic", spec.num_agents if central else 1)

    def init(self, key: Array) -> Params:
        """Random parameters."""
        try:
            params = self._init(key) if self._kinds is None else self._init_kinds(key)
            sight = self.inputs(blank_sight(self.spec, 2), {})
            jax.eval_shape(self.predict, params, sight, self.blank_memory(2))
            return params
        except Exception as error:
            if isinstance(error, InvalidRngError):
                raise ConfigError(
                    "agent: a module draws random numbers, as Dropout does, so it would behave "
                    "differently in acting and in learning. Take that layer out."
                ) from error
            if isinstance(error, ConfigError) or not self.config.code:
                raise
            places = (line_of(error, code.rpartition(":")[0]) for code in self.config.code)
            raise ConfigError(
                f"{next(filter(None, places), 'agent')}: the agent's own modules failed on "
                f"observations of {self.spec.observation_space}: {described(error)}."
            ) from error

    def inputs(self, sight: Sight, batch_stats: BatchStats) -> Sight:
        """Scale or normalise the observations. Methods that take no `stats` expect that done."""
        if self.spec.state_space is None:
            sight = sight._replace(state=None)
        if "observations" in batch_stats and self.reads_tables:
            return standardised_tables(sight, batch_stats, self.spec)
        if "observations" in batch_stats:
            return standardised(sight, batch_stats)
        if self.reads_tables or not self.config.scale_inputs:
            return sight
        scale = partial(within_bounds, log_if_wide=self.config.wide_bounds == "log")
        scaled = jax.tree.map(scale, sight.observations, boxes_of(self.spec))
        return sight._replace(observations=scaled)

    def fresh_stats(self, *, observations: bool, rewards: bool) -> BatchStats:
        """The normalisers of a run that has seen nothing. Cards' numbers must stay whole."""
        tables = self.spec.tables if self.reads_tables else None
        kept = (*tables.rows, *tables.piles) if tables else ()
        return fresh_stats(self.spec, observations=observations, rewards=rewards, but=kept)

    def to_env(self, draws: Any) -> Any:
        """The actions for a policy's draws, in NumPy or JAX. They are not clipped yet."""
        return self._continuous.to_env(draws) if self._continuous else draws

    def from_env(self, actions: Array) -> Array:
        """The inverse of `to_env`."""
        return self._continuous.from_env(actions) if self._continuous else actions

    def blank_memory(self, num_envs: int) -> Memory:
        """The memory at the start of an episode, which is all zeros."""
        if self._core is None:
            return None
        players = (num_envs, self.spec.num_agents * self.spec.seats)
        return jax.tree.map(lambda one: jnp.zeros(players + one.shape[1:], one.dtype), self._carry)

    def forget(self, memory: Memory, ended: Array) -> Memory:
        """Reset the memory where an episode has ended, both in acting and in learning."""
        return jax.tree.map(lambda leaf: jnp.where(_expanded(ended, leaf), 0, leaf), memory)

    def predict(
        self, params: Params, sight: Sight, memory: Memory = None
    ) -> tuple[Prediction, Memory]:
        """One step for sights of [env, ...], and the memory after it."""
        features, memory = self._features(params, sight, memory)
        return self._heads(params, features, sight), memory

    def forward(
        self, params: Params, stats: BatchStats, sight: Sight, memory: Memory
    ) -> tuple[Prediction, Memory]:
        """`predict` for unscaled observations, as a rollout has them."""
        return self.predict(params, self.inputs(sight, stats), memory)

    def policy(
        self, params: Params, stats: BatchStats, sight: Sight, memory: Memory
    ) -> tuple[Distribution, Memory]:
        """`forward` without the critic, and so without need of a global state."""
        sight = self.inputs(sight, stats)
        features, memory = self._features(params, sight, memory)
        return self._distribution(params, features, sight), memory

    def final_values(
        self, params: Params, stats: BatchStats, sight: Sight, memory: Memory
    ) -> Array:
        """The values to bootstrap from where a rollout cuts a trajectory off, as [env, player].

        Only the seat to move has an observation. The others who are still in share the opposite of
        its value, or in a game that is not zero-sum each get the same.
        """
        (_, values), _ = self.forward(params, stats, sight, memory)
        if sight.seat is not None:
            moving = sight.seat[:, None] == jnp.arange(self.spec.seats)
            waiting = ~moving if sight.seats_out is None else ~moving & ~sight.seats_out
            share = -1 / waiting.sum(axis=1, keepdims=True).clip(1) if self.spec.zero_sum else 1
            return values * jnp.where(moving, 1, waiting * share)
        return values if sight.present is None else values * sight.present

    def predict_sequences(
        self, params: Params, sights: Sight, memory: Memory, ended: Array
    ) -> Prediction:
        """What `predict` and `forget` give step by step, for sights of [env, time, ...]."""

        def step(memory: Memory, now: tuple[Array, Array | None, Array]) -> tuple[Memory, Array]:
            features, seat, ended = now
            memory, recalled = self._step_core(params, memory, features, seat)
            return self.forget(memory, ended), recalled

        features = self._by_kind(self._encoder, params["encoder"], sights.observations, axes=3)
        by_time = jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), (features, sights.seat, ended))
        _, recalled = jax.lax.scan(step, memory, by_time)
        features = jnp.concatenate([features, recalled.swapaxes(0, 1)], axis=-1)
        return self._heads(params, features, sights)

    @cached_property
    def _carry(self) -> Any:
        """The shapes of the core's state."""

        def first_carry(key: Array) -> Any:
            seen = self.inputs(blank_sight(self.spec), {}).observations
            return self._core.initialize_carry(
                key, self._encoder.init_with_output(key, seen)[0].shape
            )

        return jax.eval_shape(first_carry, jax.random.key(0))

    def _init(self, key: Array) -> Params:
        encoder_key, core_key, actor_key, critic_key = jax.random.split(key, 4)
        sight = self.inputs(blank_sight(self.spec), {})
        features, encoder = self._encoder.init_with_output(encoder_key, sight.observations)
        modules.require_vectors(features, "encoder")
        variables = {"encoder": encoder}
        if self._core:
            carry = self._core.initialize_carry(key, features.shape)
            (_, recalled), variables["core"] = self._core.init_with_output(
                core_key, carry, features
            )
            features = jnp.concatenate([features, recalled], axis=-1)
        outputs, variables["actor"] = self._actor.init_with_output(actor_key, features)
        modules.require_vectors(outputs, "actor")
        critic_input = features if sight.state is None else sight.state[None]
        values, variables["critic"] = self._critic.init_with_output(critic_key, critic_input)
        modules.require_vectors(values, "critic")
        params = {part: modules.parameters_in(own, part) for part, own in variables.items()}
        if isinstance(self.spec.action_space, Box):
            params["log_std"] = jnp.zeros(self.spec.action_space.shape) + self.config.log_std_init
        return params

    def _init_kinds(self, key: Array) -> Params:
        assert self._kinds is not None
        params = dict(jax.vmap(self._init)(jax.random.split(key, self._kinds.max() + 1)))
        if self.spec.state_space:
            params["critic"] = jax.tree.map(itemgetter(0), params["critic"])
        return params

    def _by_kind(self, module: Any, params: Params, *inputs: Any, axes: int) -> Any:
        """Apply each agent's own network. The agents are along the last of the batch axes."""
        if self._kinds is None:
            return _apply(module, params, *inputs, axes=axes)
        groups = [np.flatnonzero(self._kinds == kind) for kind in range(self._kinds.max() + 1)]
        take, outputs = partial(jnp.take, axis=axes - 1, mode="clip"), []
        for kind, agents in enumerate(groups):
            own = jax.tree.map(partial(take, indices=agents), inputs)
            outputs.append(_apply(module, jax.tree.map(itemgetter(kind), params), *own, axes=axes))
        order = np.argsort(np.concatenate(groups))
        return jax.tree.map(lambda *parts: take(jnp.concatenate(parts, axes - 1), order), *outputs)

    def _features(self, params: Params, sight: Sight, memory: Memory) -> tuple[Array, Memory]:
        features = self._by_kind(self._encoder, params["encoder"], sight.observations, axes=2)
        if self._core is None:
            return features, None
        memory, recalled = self._step_core(params, memory, features, sight.seat)
        return jnp.concatenate([features, recalled], axis=-1), memory

    def _step_core(
        self, params: Params, memory: Memory, features: Array, seat: Array | None
    ) -> tuple[Memory, Array]:
        """Step the memory of whoever acts. The other seats' stay as they are."""
        core = partial(self._by_kind, self._core, params["core"], axes=2)
        if seat is None:
            stepped: tuple[Memory, Array] = core(memory, features)
            return stepped
        moving = seat[:, None] == jnp.arange(self.spec.seats)  # [env, seat]
        own = jax.tree.map(
            lambda leaf: jnp.where(_expanded(moving, leaf), leaf, 0).sum(1, keepdims=True), memory
        )
        own, recalled = core(own, features)
        return jax.tree.map(
            lambda new, old: jnp.where(_expanded(moving, old), new, old), own, memory
        ), recalled

    def _heads(self, params: Params, features: Array, sight: Sight) -> Prediction:
        axes = features.ndim - 1
        if sight.state is None:
            values = self._by_kind(self._critic, params["critic"], features, axes=axes)[..., 0]
        else:
            values = _apply(self._critic, params["critic"], sight.state, axes=axes - 1)
        return Prediction(self._distribution(params, features, sight), values)

    def _distribution(self, params: Params, features: Array, sight: Sight) -> Distribution:
        axes, space, masks = features.ndim - 1, self.spec.action_space, sight.masks
        outputs = self._by_kind(self._actor, params["actor"], features, axes=axes)
        if self.reads_tables:
            options = _apply(
                self._encoder, params["encoder"], sight.observations, axes=axes, method="options"
            )
            outputs = jnp.einsum("...of,...f->...o", options, outputs)
        if self._continuous:
            log_std = params["log_std"] if self._kinds is None else params["log_std"][self._kinds]
            return self._continuous.distribution(outputs, log_std)
        if isinstance(space, MultiDiscrete):
            exists = np.arange(space.nvec.max()) < space.nvec[:, None]
            padded = Categorical(outputs.reshape(*outputs.shape[:-1], *exists.shape))
            legal = exists if masks is None else exists & masks.astype(bool)
            return MultiCategorical(padded.among(legal).logits)
        return Categorical(outputs) if masks is None else Categorical(outputs).among(masks)


def _kinds_of_agents(config: AgentConfig, spec: EnvSpec) -> NDArray[np.int_] | None:
    """The number of each agent's networks, or None if they all share."""
    kinds = {"all": (), "alike": spec.agent_kinds, "none": range(spec.num_agents)}[config.share]
    return np.array(kinds) if len(set(kinds)) > 1 and spec.num_agents > 1 else None


def _apply(module: Any, params: Params, *inputs: Any, axes: int, method: str | None = None) -> Any:
    # With one batch axis, the gradients are plain matrix products and need no transposes.
    batch = jax.tree.leaves(inputs)[0].shape[:axes]
    flat = jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[axes:]), inputs)
    outputs = module.apply({"params": params}, *flat, method=method)
    return jax.tree.map(lambda leaf: leaf.reshape(*batch, *leaf.shape[1:]), outputs)


def _expanded(flags: Array, leaf: Array) -> Array:
    """Flags over the leading axes of `leaf`, shaped to broadcast over the rest."""
    return flags.reshape(*flags.shape, *(1,) * (leaf.ndim - flags.ndim))
