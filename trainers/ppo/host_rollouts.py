"""A rollout on host environments: the networks are compiled, and the loop is Python's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from coachbox.envs.spec import Sight
from coachbox.envs.vector_env import VectorEnv
from coachbox.trainers.ppo.acting import Choice, choose, final_values
from coachbox.trainers.ppo.agent import Agent, Memory, Params
from coachbox.trainers.ppo.experience import Experience, ExperienceBuffer, Tally, Transition
from coachbox.trainers.ppo.inputs import BatchStats
from coachbox.trainers.ppo.state import HostEpisodes, TrainState

_final_values = jax.jit(final_values, static_argnums=0)
_forget = jax.jit(Agent.forget, static_argnums=0)


@partial(jax.jit, static_argnums=0)
def _choose(
    agent: Agent, params: Params, stats: BatchStats, sight: Sight, memory: Memory, key: Array
) -> tuple[Choice, Memory, Array]:
    key, own = jax.random.split(jax.random.wrap_key_data(key))
    return *choose(agent, params, stats, sight, memory, own), jax.random.key_data(key)


def rollout_on_host(
    state: TrainState, env: VectorEnv, check: Callable[[], None] = lambda: None
) -> tuple[TrainState, Experience]:
    """`rollout` for host environments. `check` is called at every step, and may raise."""
    agent, config, key = state.agent, state.config, state.key
    networks = (agent, state.params, state.batch_stats)
    episodes = state.episodes or _start(state, env)
    assert isinstance(episodes, HostEpisodes), "this state was made for a JAX environment"
    sight, memory, tally = episodes
    buffer = ExperienceBuffer(config.num_steps, jax.device_get(memory))
    unused = np.zeros((env.num_envs, env.spec.num_agents * env.spec.seats), np.float32)

    for time in range(config.num_steps):
        check()
        choice, memory, key = _choose(*networks, sight, memory, key)
        step = env.step(np.asarray(choice.actions))
        ended, final = step.terminated | step.truncated, unused
        if step.reached or time == config.num_steps - 1:
            final = _final_values(*networks, step.reached or step.sight, memory)
        tally = tally.after(step.rewards, config.gamma)
        outcome: tuple[Any, ...] = (
            step.rewards,
            step.terminated,
            step.truncated,
            step.success,
            final,
            tally,
        )
        buffer.add(Transition(sight, *choice, *outcome))
        sight, tally = step.sight, tally.restarted(ended)
        if memory is not None:
            memory = _forget(agent, memory, ended)

    return state.replace(key=key, episodes=HostEpisodes(sight, memory, tally)), buffer.experience()


def _start(state: TrainState, env: VectorEnv) -> HostEpisodes:
    seed = int(np.random.SeedSequence(np.asarray(state.key).tolist()).generate_state(1)[0])
    # Placed as it will be after a step, so that the second step compiles nothing.
    memory = jax.device_put(state.agent.blank_memory(env.num_envs), state.key.sharding)
    return HostEpisodes(env.reset(seed), memory, Tally.fresh(env.num_envs, env.spec))
