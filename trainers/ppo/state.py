"""Everything that PPO carries from one update to the next."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array

from coachbox.configs.errors import ConfigError
from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.envs.core.jax_env import JaxEnv, batched
from coachbox.envs.core.spec import Sight
from coachbox.envs.core.vector_env import VectorEnv
from coachbox.envs.core.words import ONLY_A_MODEL
from coachbox.trainers.ppo.league.rival import Rival
from coachbox.trainers.ppo.networks.agent import Agent, Memory, Params
from coachbox.trainers.ppo.networks.inputs import BatchStats
from coachbox.trainers.ppo.preferences.reward_model import RewardModel
from coachbox.trainers.ppo.rollouts.experience import EpisodeTotals


class Episodes(NamedTuple):
    """The episodes in progress in a JAX environment."""

    env_states: Any  # each leaf [env, ...]
    memory: Memory
    totals: EpisodeTotals


class HostEpisodes(NamedTuple):
    """What is known of the episodes in a host environment, which keeps their states itself."""

    sight: Sight  # each leaf [env, ...]
    memory: Memory
    totals: EpisodeTotals


class TrainState(struct.PyTreeNode):
    """The weights, the optimizer's state, the random key and the episodes in progress.

    On a JAX environment, a restored state continues exactly as the original would.
    """

    params: Params
    opt_state: Any
    batch_stats: BatchStats
    learning_rate: Array
    """The step size of the next update. Replace it to follow a schedule."""
    key: Array
    updates: Array
    episodes: Episodes | HostEpisodes | None
    """None until a host environment is started."""
    agent: Agent = struct.field(pytree_node=False)
    config: PPOConfig = struct.field(pytree_node=False)
    shards: int = struct.field(pytree_node=False, default=1)
    """Into how many parts the environments are split, each of which stays on its device."""
    reward_model: RewardModel | None = None
    """With `reward: preferences`, what gives the rewards that are learned from."""
    rival: Rival | None = None
    """With a league, its player in the next rollout. No checkpoint holds it."""

    @property
    def steps(self) -> int:
        """Environment steps so far. Not an array, since a long run would overflow one."""
        return int(self.updates) * self.config.batch_size


def optimizer(config: PPOConfig) -> optax.GradientTransformation:
    """Clipping and Adam, without the learning rate, which is in the state."""
    adam = optax.chain(
        optax.clip_by_global_norm(config.max_grad_norm), optax.scale_by_adam(eps=config.adam_eps)
    )
    return optax.flatten(adam)  # One vector in place of a dozen arrays: far less to compile.


def agent_for(config: PPOConfig, env: JaxEnv[Any] | VectorEnv) -> Agent:
    """The config's agent on an environment."""
    if env.spec.in_text:
        raise ConfigError(f"PPO can't train on {config.env_id}: {ONLY_A_MODEL}.")
    if config.agent.central_critic is None and not isinstance(env, JaxEnv):
        return Agent(config.agent, replace(env.spec, state_space=None))
    return Agent(config.agent, env.spec)


def random_state(config: PPOConfig, env: JaxEnv[Any] | VectorEnv) -> TrainState:
    """A state drawn from the config's seed."""
    agent, count = agent_for(config, env), config.num_envs
    spec = agent.spec
    learns_reward = config.reward == "preferences"
    if learns_reward and spec.seats > 1:
        raise ConfigError(
            f"reward: preferences needs one agent or a team, and {config.env_id} is a game whose "
            "players take turns."
        )

    # It runs once, so optimising it would cost more than it saves.
    @partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})
    def create(seed: Array) -> TrainState:
        keys = jax.random.split(jax.random.key(seed), 2 + count)
        params, episodes = agent.init(keys[0]), None
        if isinstance(env, JaxEnv):
            episodes = Episodes(
                batched(env.reset)(keys[2:]),
                agent.blank_memory(count),
                EpisodeTotals.fresh(count, spec),
            )
        return TrainState(
            params=params,
            opt_state=optimizer(config).init(params),
            batch_stats=agent.fresh_stats(
                observations=config.normalize_observations,
                rewards=config.normalize_rewards and not learns_reward,
            ),
            learning_rate=jnp.float32(config.learning_rate),
            key=jax.random.key_data(keys[1]),
            updates=jnp.int32(0),
            episodes=episodes,
            agent=agent,
            config=config,
            reward_model=RewardModel.fresh(spec, keys[0]) if learns_reward else None,
        )

    state: TrainState = create(jnp.uint32(config.seed))
    if any(jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key) for leaf in jax.tree.leaves(state)):
        raise ConfigError(
            f"The state of {config.env_id} holds a random key, which can't be saved. Use the key "
            "that `step` is given, or keep jax.random.key_data(key)."
        )
    return state
