"""Cycles a second of the JAX twin, beside PettingZoo's parallel API and its bare physics."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import pettingzoo

from coachbox.envs import Pistonball, create_env
from coachbox.envs.core.jax_env import restart_if_done
from common import conclude

CYCLES = 125
ROUNDS = 7
ACTIONS = np.random.default_rng(0).integers(3, size=(CYCLES, 20))


def parallel_api() -> Callable[[], int]:
    env = pettingzoo.make("parallel", "butterfly/pistonball-v6", continuous=False)

    def play() -> int:
        env.reset(seed=0)
        for actions in ACTIONS:
            env.step(dict(zip(env.agents, actions, strict=True)))
        return CYCLES

    return play


def bare_physics() -> Callable[[], int]:
    """The turn-based game without wrappers or observations."""
    env = pettingzoo.make("aec", "butterfly/pistonball-v6", continuous=False).unwrapped

    def play() -> int:
        for seed in range(8):
            env.reset(seed=seed)
            for action in ACTIONS.flat:
                env.step(action)
        return 8 * CYCLES

    return play


def twin(batch: int) -> Callable[[], int]:
    """As training uses it: with rewards, restarts and every piston's observation."""
    env = create_env(Pistonball())
    keys = jax.random.split(jax.random.key(0), (CYCLES, batch))
    actions = jax.random.randint(jax.random.key(1), (CYCLES, batch, 20), 0, 3)

    def cycle(states: Any, inputs: tuple[jax.Array, jax.Array]) -> tuple[Any, Any]:
        actions, keys = inputs
        states, outcomes = jax.vmap(env.step)(states, actions, keys)
        states = jax.vmap(partial(restart_if_done, env))(states, outcomes, keys)
        return states, (jax.vmap(env.observe)(states), outcomes)

    run = jax.jit(partial(jax.lax.scan, cycle))
    states = jax.vmap(env.reset)(keys[0])

    def play() -> int:
        for _ in range(8):
            jax.block_until_ready(run(states, (actions, keys)))
        return 8 * CYCLES * batch

    return play


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=128, help="the preset's by default")
    batch = parser.parse_args().batch

    players = {"parallel API": parallel_api(), "bare physics": bare_physics(), "twin": twin(batch)}
    rates: dict[str, list[float]] = {name: [] for name in players}
    for _ in range(1 + ROUNDS):  # In turn, so that a busy moment slows all three alike.
        for name, play in players.items():
            start = time.perf_counter()
            rates[name].append(play() / (time.perf_counter() - start))
    median = {name: statistics.median(rounds[1:]) for name, rounds in rates.items()}

    print(f"twin at batch {batch} on {jax.devices()[0].device_kind}; medians of {ROUNDS} rounds")
    for name, rate in median.items():
        print(f"{name:14} {rate:10,.0f} cycles/s   twin is {median['twin'] / rate:,.0f}x")
    conclude(
        {"at least 4,000 times the parallel API": median["twin"] >= 4000 * median["parallel API"]}
    )


if __name__ == "__main__":
    main()
