"""A small flax actor. Untrained, it prefers the prompts that may or may not be the best."""

import math
from collections.abc import Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray
from pydantic import JsonValue

from coachbox.trainers.evolution.actor_critic.actor import Actor, ActorStep
from coachbox.trainers.evolution.actor_critic.candidates import Candidate

_FEATURES = 7
_PADDING = 8
_DRAWS = 512


class _Network(nn.Module):
    """Gives probabilities, by correcting the first feature as a logit, and a temperature."""

    @nn.compact
    def __call__(self, seen: Array, present: Array) -> tuple[Array, Array]:  # [candidate, feature]
        zeros = nn.initializers.zeros
        hidden = nn.tanh(nn.Dense(8)(seen))
        logits = seen[:, 0] + nn.Dense(1, kernel_init=zeros)(hidden)[:, 0]
        context = (hidden * present[:, None]).sum(axis=0) / jnp.maximum(present.sum(), 1)
        temperature = 0.5 * jnp.exp(nn.tanh(nn.Dense(1, kernel_init=zeros)(context)[0]))
        return nn.softmax(jnp.where(present, logits / temperature, -1e9)), temperature


_decide: Any = jax.jit(_Network().apply)


@jax.jit
def _ascend(params: Any, batch: tuple[Array, ...], clip: float, rate: float) -> Any:
    seen, present, before, advantages = batch

    def objective(params: Any) -> Array:
        ratio = jax.vmap(_decide, (None, 0, 0))(params, seen, present)[0] / (before + 1e-8)
        clipped = jnp.minimum(ratio * advantages, jnp.clip(ratio, 1 - clip, 1 + clip) * advantages)
        # Every candidate has a reward, so the expectation is summed and not sampled.
        return (before * clipped).sum() / present.any(axis=1).sum()

    return jax.tree.map(lambda p, slope: p + rate * slope, params, jax.grad(objective)(params))


class LearnedActor(Actor):
    """A softmax whose temperature depends on the query and the candidates' closeness."""

    def __init__(self, seed: int = 0) -> None:
        blank = jnp.zeros((_PADDING, _FEATURES))
        self._params = jax.jit(_Network().init)(jax.random.key(seed), blank, blank[:, 0] > 0)

    def probabilities(self, candidates: Sequence[Candidate]) -> list[float]:
        return list(np.asarray(self._decide(candidates)[0]).tolist()[: len(candidates)])

    def temperature(self, candidates: Sequence[Candidate]) -> float:
        return float(self._decide(candidates)[1])

    def improve(self, choices: Sequence[ActorStep], clip: float, epochs: int, rate: float) -> None:
        if not choices:
            return
        shape = (_padded(len(choices)), _padded(max(len(one.candidates) for one in choices)))
        seen = np.zeros((*shape, _FEATURES), np.float32)
        present, before, advantages = np.zeros((3, *shape), np.float32)
        for row, choice in enumerate(choices):
            used = row, slice(len(choice.candidates))
            seen[used], present[used] = _describe(choice.candidates), 1
            before[used], advantages[used] = choice.probabilities, choice.advantages
        for _ in range(epochs):
            self._params = _ascend(
                self._params, (seen, present > 0, before, advantages), clip, rate
            )

    def state(self) -> JsonValue:
        return [np.asarray(leaf).tolist() for leaf in jax.tree.leaves(self._params)]

    def restore(self, state: Any) -> None:
        leaves = [jnp.asarray(np.array(leaf, np.float32)) for leaf in state]
        self._params = jax.tree.unflatten(jax.tree.structure(self._params), leaves)

    def _decide(self, candidates: Sequence[Candidate]) -> Any:
        count, size = len(candidates), _padded(len(candidates))
        seen = np.pad(_describe(candidates), ((0, size - count), (0, 0)))
        return _decide(self._params, seen, np.arange(size) < count)


def _padded(count: int) -> int:
    """Round a size up, so that few shapes are compiled."""
    return _PADDING * math.ceil(count / _PADDING)


def _describe(candidates: Sequence[Candidate]) -> NDArray[np.float32]:
    fitness, spread, score, trials, length = np.array(
        [[c.fitness, c.uncertainty, c.critic_score, c.trials, len(c.query)] for c in candidates]
    ).T
    draws = fitness + spread * np.random.default_rng(0).normal(size=(_DRAWS, len(candidates)))
    best = np.bincount(draws.argmax(axis=1), minlength=len(candidates)) / _DRAWS
    # A rating is worth most where it is open whether the prompt is the best, and little is known.
    doubt = np.log((best * (1 - best) + 0.01) * (spread + 0.01) ** 2)
    columns = [
        (doubt - doubt.max()) / 2,
        10 * (fitness - fitness.max()),
        10 * spread,
        5 * (score - score.mean()),
        np.log1p(trials) / 2,
        trials == 0,
        np.log1p(length) / 2 - 2,
    ]
    return np.stack(columns, axis=1).astype(np.float32)
