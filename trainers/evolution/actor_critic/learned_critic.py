"""A small flax critic that learns from a few dozen ratings, and estimates its uncertainty.

It is linear in named features, with one hidden layer on the response's form. Weights have a unit
Gaussian prior. It is fitted anew from its observations, so taking one back leaves no trace. Its
uncertainty is the Laplace approximation of the linear part.
"""

import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.typing import NDArray

from coachbox.trainers.evolution.actor_critic import features
from coachbox.trainers.evolution.actor_critic.critic import (
    MEMORY,
    Case,
    Critic,
    Estimate,
    Observation,
    worth_keeping,
)
from coachbox.trainers.evolution.actor_critic.features import SHAPE, Features

_SIZES = (32, 128, MEMORY)
_WIDTH = 2048
_STEPS = 200
_PREFERENCE_SCALE = 0.06
"""The difference in score at which a preference has odds of e to 1."""
_ERROR_RATE = 0.1
"""The share of preferences that are taken to be mistakes."""


class _Network(nn.Module):
    @nn.compact
    def __call__(self, rows: Array) -> Array:  # [..., feature], with the shape's first
        hidden = nn.tanh(nn.Dense(8)(rows[..., : len(SHAPE)] / features.SHAPE_SCALE / 3))
        zeros = nn.initializers.zeros
        linear = nn.Dense(1, use_bias=False, kernel_init=zeros)(rows)
        curved = nn.Dense(1, use_bias=False, kernel_init=zeros)(hidden)
        return 0.5 + (linear + 0.04 * curved)[..., 0]


_predict = jax.jit(_Network().apply)


@jax.jit
def _fit(rows: Array, values: Array, weights: Array, compared: Array, noise: Array) -> Any:
    """`rows` is [case and rival, observation, feature]. Padding has a weight of 0."""
    start = _Network().init(jax.random.key(0), rows[0, 0])

    def loss(params: Any) -> Array:
        own, rival = _predict(params, rows)
        # Squared error, but linear far out, so that a mistyped rating does little harm.
        error = optax.huber_loss((own - values) / noise)
        wins = _ERROR_RATE + (1 - 2 * _ERROR_RATE) * nn.sigmoid((own - rival) / _PREFERENCE_SCALE)
        surprise = -values * jnp.log(wins) - (1 - values) * jnp.log1p(-wins)
        prior = sum(
            jnp.square(leaf).sum()
            for leaf in jax.tree.leaves(jax.tree.map(jnp.subtract, params, start))
        )
        return jnp.sum(weights * jnp.where(compared, surprise, error)) + prior / 2

    adam = optax.flatten(optax.adam(optax.cosine_decay_schedule(0.1, _STEPS)))

    def descend(_: Array, state: tuple[Any, Any]) -> tuple[Any, Any]:
        updates, adam_state = adam.update(jax.grad(loss)(state[0]), state[1])
        return optax.apply_updates(state[0], updates), adam_state

    return jax.lax.fori_loop(0, _STEPS, descend, (start, adam.init(start)))[0]


class _Fitted:
    """A network that is fitted to some observations."""

    def __init__(self, observations: Sequence[Observation]) -> None:
        cases = [features.of_case(one.case) for one in observations]
        rivals = [features.of_case(one.rival) if one.rival else {} for one in observations]
        common = Counter(name for row in cases + rivals for name in row)
        # Words are many and each says little, so they are the first to go if there is no room.
        names = sorted(common, key=lambda name: (name.startswith("response "), -common[name]))
        self._places = {
            name: n for n, name in enumerate([*dict.fromkeys([*SHAPE, *names])][:_WIDTH])
        }

        size = next(size for size in _SIZES if size >= len(observations))
        rows = np.stack([self._rows(cases, size), self._rows(rivals, size)])
        columns = np.zeros((3, size), np.float32)
        for place, one in enumerate(observations):
            columns[:, place] = one.value, one.weight, one.rival is not None
        values, weights, compared = columns
        rated = values[(weights > 0) & (compared == 0)]
        noise = np.float32(max(0.16, 0.75 * rated.std() if len(rated) > 10 else 0))
        self._params = _fit(rows, values, weights, compared > 0, noise)

        precision = weights * np.where(compared, 0.1 / _PREFERENCE_SCALE**2, 0.8 / noise**2)
        seen = (rows[0] - rows[1]) * np.sqrt(precision)[:, None]
        self._explained = np.linalg.solve(np.linalg.cholesky(np.eye(size) + seen @ seen.T), seen)

    def estimates(self, inputs: Sequence[Features]) -> list[Estimate]:
        results = []
        for start in range(0, len(inputs), _SIZES[0]):
            some = inputs[start : start + _SIZES[0]]
            rows = self._rows(some, _SIZES[0])
            means = np.asarray(_predict(self._params, rows)).tolist()
            known = np.square(rows @ self._explained.T).sum(axis=1)
            for one, mean, explained in zip(some, means, known.tolist(), strict=False):
                variance = sum(value**2 for value in one.values()) - explained
                results.append(Estimate(mean, max(variance, 1e-6) ** 0.5))
        return results

    def _rows(self, inputs: Sequence[Features], size: int) -> NDArray[np.float32]:
        rows = np.zeros((size, _WIDTH), np.float32)
        for row, one in zip(rows, inputs, strict=False):
            for name, value in one.items():
                if name in self._places:
                    row[self._places[name]] = value
        return rows


class LearnedCritic(Critic):
    """Learns from ratings by a Huber loss, and from preferences by the Bradley-Terry model."""

    def __init__(self) -> None:
        self._observations: list[Observation] = []
        self._fitted: _Fitted | None = None
        self._fitting = threading.Lock()

    def score(self, prompt: str, query: str, response: str) -> float:
        [estimate] = self._estimates([features.of_case(Case(prompt, query, response))])
        return min(max(estimate.mean, 0), 1)

    def appraise(self, prompts: Sequence[tuple[str, Sequence[Case]]]) -> list[Estimate]:
        return self._estimates([features.of_sample(prompt, cases) for prompt, cases in prompts])

    def learn(self, observations: Sequence[Observation]) -> None:
        if observations:
            self._observations = worth_keeping([*self._observations, *observations])
            self._fitted = None

    def forget(self) -> None:
        self._observations, self._fitted = [], None

    def _estimates(self, inputs: Sequence[Features]) -> list[Estimate]:
        with self._fitting:
            self._fitted = fitted = self._fitted or _Fitted(self._observations)
        return fitted.estimates(inputs)
