"""Collecting experience with the current policy."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
from gymnasium.spaces import Box
from jax import Array

from coachbox.envs.core.jax_env import JaxEnv, batched, greedy_scores, replaced_if_done
from coachbox.envs.core.spec import Sight
from coachbox.envs.core.vector_env import VectorEnv
from coachbox.trainers.ppo.league.rival import rival_seats, with_rival
from coachbox.trainers.ppo.networks.distributions import logits_of
from coachbox.trainers.ppo.rollouts.experience import Experience, Transition
from coachbox.trainers.ppo.rollouts.on_host import rollout_on_host
from coachbox.trainers.ppo.state import Episodes, TrainState

Steer = Callable[[Sight, Array, Array], Array]
"""From the sights, the network's actions and a key, to the actions that are taken."""


def rollout(state: TrainState, env: JaxEnv[Any] | VectorEnv) -> tuple[TrainState, Experience]:
    """Play `num_steps` steps in every environment, restarting episodes as they end.

    On a JAX environment it is pure, and is meant to be compiled. On a host one it can't be.
    """
    if isinstance(env, VectorEnv):
        return rollout_on_host(state, env)
    return rollout_in_jax(state, env)


def rollout_in_jax(
    state: TrainState, env: JaxEnv[Any], steer: Steer | None = None
) -> tuple[TrainState, Experience]:
    """`rollout` as one scan, in which `steer` may overrule the network."""
    assert isinstance(state.episodes, Episodes), "this state was made for a host environment"
    config = state.config
    key, rollout_key = jax.random.split(jax.random.wrap_key_data(state.key))
    keys = jax.random.split(rollout_key, (config.num_steps, 1 + 2 * config.num_envs))
    last = jnp.arange(config.num_steps) == config.num_steps - 1
    step = partial(_step, state, env, _starts(env, rollout_key, config.num_envs), steer)
    episodes, steps = jax.lax.scan(step, state.episodes, (keys, last))
    experience = Experience(steps, state.episodes.memory)
    return state.replace(key=jax.random.key_data(key), episodes=episodes), experience


def _starts(env: JaxEnv[Any], key: Array, count: int) -> Callable[[Array], Any]:
    """A function from each environment's key to the start of its next episode."""
    if not env.slow_reset:
        return batched(env.reset)
    drawn = batched(env.reset)(jax.random.split(jax.random.fold_in(key, 1), count))

    def pick(keys: Array) -> Any:
        places = (jnp.arange(count) + jax.random.randint(keys[0], (), 0, count)) % count
        return jax.tree.map(lambda leaf: leaf[places], drawn)

    return pick


def _step(
    state: TrainState,
    env: JaxEnv[Any],
    starts: Callable[[Array], Any],
    steer: Steer | None,
    episodes: Episodes,
    given: tuple[Array, Array],
) -> tuple[Episodes, Transition]:
    keys, is_last = given
    step_keys, reset_keys = keys[1:].reshape(2, -1)
    agent, weights = state.agent, (state.params, state.batch_stats)
    sight = batched(env.sight)(episodes.env_states)
    (policy, values), memory = agent.forward(*weights, sight, episodes.memory)
    if state.rival is not None:
        seats = rival_seats(state.config, 0, len(step_keys))
        scores = partial(_greedy_scores, env, episodes.env_states, jax.random.fold_in(keys[0], 2))
        greedy = scores if "greedy" in state.config.league_players else None
        policy, memory = with_rival(
            agent, state.rival, seats, sight, episodes.memory, (policy, memory), greedy
        )
    actions, space = policy.sample(keys[0]), env.spec.action_space
    taken = agent.to_env(actions)
    if steer:
        taken = steer(sight, taken, jax.random.fold_in(keys[0], 1))
    if isinstance(space, Box):
        taken = jnp.clip(taken, space.low, space.high)

    reached, outcome = batched(env.step)(episodes.env_states, taken, step_keys)
    rewards = outcome.reward.astype(jnp.float32).reshape(len(actions), -1)
    totals = episodes.totals.after(rewards, state.config.gamma)
    ended = outcome.terminated | outcome.truncated
    step = Transition(
        sight,
        actions,
        policy.log_prob(actions),
        values,
        rewards=rewards,
        terminated=outcome.terminated,
        truncated=outcome.truncated,
        success=outcome.success,
        final_values=_only_if(
            # Asking several devices whether any of them needs it would cost more than it saves.
            is_last | outcome.truncated.any() if state.shards == 1 else None,
            lambda: agent.final_values(*weights, batched(env.sight)(reached), memory),
            (len(actions), max(env.spec.seats, values.shape[1])),
        ),
        totals=totals,
        logits=logits_of(policy),
        info=outcome.info,
    )
    episodes = Episodes(
        jax.vmap(replaced_if_done)(reached, outcome, starts(reset_keys)),
        agent.forget(memory, ended),
        totals.restarted(ended),
    )
    return episodes, step


def _greedy_scores(env: JaxEnv[Any], states: Any, key: Array, places: Any) -> Any:
    chosen = jax.tree.map(itemgetter(places), states)
    return jax.vmap(partial(greedy_scores, env))(chosen, jax.random.split(key, len(places)))


def _only_if(needed: Array | None, compute: Callable[[], Array], shape: tuple[int, ...]) -> Array:
    """`compute()` where it is needed. A GPU always computes, as a branch would stall it."""
    if needed is None:
        return compute()
    result: Array = jax.lax.platform_dependent(
        cpu=lambda: jax.lax.cond(needed, compute, lambda: jnp.zeros(shape)), default=compute
    )
    return result
