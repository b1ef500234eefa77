"""A rollout on host environments: the networks are compiled, and the loop is Python's."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import jax
import numpy as np
from jax import Array

from coachbox.envs.core.spec import Sight
from coachbox.envs.core.vector_env import VectorEnv, VectorStep
from coachbox.trainers.devices import REPEATABLE
from coachbox.trainers.ppo.league.rival import KINDS, Rival, rival_seats, with_rival
from coachbox.trainers.ppo.networks.agent import Agent, Memory
from coachbox.trainers.ppo.networks.distributions import logits_of
from coachbox.trainers.ppo.rollouts.experience import (
    EpisodeTotals,
    Experience,
    ExperienceBuffer,
    Transition,
)
from coachbox.trainers.ppo.rollouts.noise import NoiseByEnv
from coachbox.trainers.ppo.state import HostEpisodes, TrainState

_forward = jax.jit(Agent.forward, static_argnums=0, compiler_options=REPEATABLE)
_final_values = jax.jit(Agent.final_values, static_argnums=0, compiler_options=REPEATABLE)
_forget = jax.jit(Agent.forget, static_argnums=0)
_log_probs = jax.jit(lambda policy, actions: policy.log_prob(actions))


def rollout_on_host(
    state: TrainState,
    env: VectorEnv,
    check: Callable[[], None] = lambda: None,
    first: int = 0,
    aborted: Callable[[str], None] = lambda _: None,
) -> tuple[TrainState, Experience]:
    """`rollout` for host environments. `check` is called at every step, and may raise.

    `first` is the index of the first environment, if these are a share of a batch. `aborted` is
    told the fault of each episode that the engine aborts.
    """
    agent, config = state.agent, state.config
    networks = (agent, state.params, state.batch_stats)
    # For one step's draws NumPy is several times as fast as a small network's whole call.
    generator = np.random.default_rng(np.asarray(state.key))
    env_seed, noise_seed = generator.integers(2**63, size=2).tolist()
    noise = NoiseByEnv(noise_seed, range(first, first + env.num_envs))
    episodes = state.episodes or _start(state, env, env_seed)
    assert isinstance(episodes, HostEpisodes), "this state was made for a JAX environment"
    sight, memory, totals = episodes
    buffer = ExperienceBuffer(env.num_envs, config.num_steps, memory=jax.device_get(memory))
    unused = np.zeros((env.num_envs, env.spec.num_agents * env.spec.seats), np.float32)
    players = env.spec.num_agents if env.spec.agents_leave else env.spec.seats
    seats = rival_seats(config, first, env.num_envs)

    for time in range(config.num_steps):
        check()
        before = memory
        (policy, values), memory = _forward(*networks, sight, memory)
        if state.rival is not None and (seats >= 0).any():
            greedy = KINDS[int(state.rival.kind)] == "greedy"
            scores = env.action_scores(sight.seat == seats) if greedy else None
            policy, memory = _with_rival(
                agent, tuple(seats.tolist()), state.rival, sight, before, (policy, memory), scores
            )
        for result in (*policy, values):  # From a GPU, one wait is far shorter than several.
            result.copy_to_host_async()
        policy = type(policy)(*map(np.asarray, policy))
        actions = policy.draw(noise, temperature=1)
        step = env.step(agent.to_env(actions))
        ended, final = step.terminated | step.truncated, unused
        if step.reached or time == config.num_steps - 1:
            final = _final_values(*networks, step.reached or step.sight, memory)
        left = np.zeros((2, env.num_envs, players), np.bool_)
        for place, gone in (step.departures or {}).items():
            left[:, place] = gone.terminated, gone.truncated
        if left[1].any():
            final = _with_truncated_players(final, step, memory, partial(_final_values, *networks))
        totals = totals.after(step.rewards, config.gamma, step.raw_rewards)
        for place, fault in (step.aborts or {}).items():
            totals = totals.restarted(np.arange(env.num_envs) == place)
            aborted(fault)
        # The policy stands in for its log-probabilities, which one call works out at the end.
        acted: tuple[Any, ...] = (sight, actions, policy, np.asarray(values))
        outcome: tuple[Any, ...] = (step.rewards, step.terminated, step.truncated, step.success)
        buffer.add(Transition._make((*acted, *outcome, final, totals, None, *left, None)))
        sight, totals = step.sight, totals.restarted(ended)
        if memory is not None:
            memory = _forget(agent, memory, ended)

    steps, first_memory = buffer.experience()
    policies: Any = steps.log_probs
    steps = steps._replace(
        log_probs=jax.device_get(_log_probs(policies, steps.actions)), logits=logits_of(policies)
    )
    key = generator.integers(2**32, size=state.key.shape, dtype=np.uint32)
    state = state.replace(key=key, episodes=HostEpisodes(sight, memory, totals))
    return state, Experience(steps, first_memory)


@partial(jax.jit, static_argnums=(0, 1), compiler_options=REPEATABLE)
def _with_rival(
    agent: Agent,
    seats: tuple[int, ...],
    rival: Rival,
    sight: Sight,
    memory: Memory,
    own: tuple[Any, Memory],
    scores: Array | None,
) -> Any:
    greedy = None if scores is None else scores.__getitem__
    return with_rival(agent, rival, np.array(seats), sight, memory, own, greedy)


def _with_truncated_players(
    final: Any, step: VectorStep, memory: Memory, values_at: Callable[[Sight, Memory], Array]
) -> Any:
    """`final`, in which a player who was truncated alone has the value of its last observation."""
    final, memory = np.array(final), jax.device_get(memory)
    for place, gone in (step.departures or {}).items():
        sight, own = jax.tree.map(itemgetter([place]), (step.sight, memory))
        seen = jax.tree.map(itemgetter(None), gone.observations)  # [1, player, ...]
        if sight.seat is None and gone.truncated.any():
            values = np.asarray(values_at(sight._replace(observations=seen, present=None), own))
            final[place, gone.truncated] = values[0, gone.truncated]
            continue
        for seat in np.flatnonzero(gone.truncated):
            last = jax.tree.map(itemgetter(np.s_[:, [seat]]), seen)
            own_sight = sight._replace(observations=last, seat=np.array([seat], np.int32))
            final[place, seat] = np.asarray(values_at(own_sight, own))[0, seat]
    return final


def _start(state: TrainState, env: VectorEnv, seed: int) -> HostEpisodes:
    # Placed as it will be after a step, so that the second step compiles nothing.
    place = jax.tree.leaves(state.params)[0].sharding
    memory = jax.device_put(state.agent.blank_memory(env.num_envs), place)
    return HostEpisodes(env.reset(seed), memory, EpisodeTotals.fresh(env.num_envs, env.spec))
