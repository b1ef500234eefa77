"""Fitting one condition or one action to a teacher's steps, with few terms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray
from scipy.special import expit

from coachbox.trainers.policies.rules.language import Action, Condition
from coachbox.trainers.policies.rules.sums import Sum, Term, constant
from coachbox.trainers.policies.rules.visits import Visits

Array = NDArray[Any]
Products = Sequence[tuple[str, ...]]
_RIDGE = 1e-3
_NEWTON_STEPS = 4
_WORTH_A_TERM = 0.97
"""A further term must leave no more than this share of the error."""


def best_condition(
    visits: Visits, gains: Array, products: Products, most_terms: int
) -> Condition | None:
    """The condition under which the steps' gains sum highest, if they have both signs."""
    visits, gains = visits.at(gains != 0), gains[gains != 0]
    if not (gains > 0).any() or not (gains < 0).any():
        return None
    sums: list[Sum] = [(Term(1.0, product),) for product in products if len(product) == 1]
    if most_terms > 1 and (weighted := _separating_sum(visits, gains, products, most_terms)):
        sums = [weighted]
    return max((_best_cut(one, visits, gains) for one in sums), key=lambda cut: cut[0])[1]


def best_action(visits: Visits, products: Products, most_terms: int) -> Action:
    """A sum for each dimension of a continuous action, by least squares."""
    space = visits.spec.action_space
    assert isinstance(space, Box)
    columns, sizes = _columns(visits, products)
    return tuple(
        _regression(columns, sizes, taught, (low, high), products, most_terms)
        for taught, low, high in zip(visits.actions.T, space.low, space.high, strict=True)
    )


def _best_cut(terms: Sum, visits: Visits, gains: Array) -> tuple[float, Condition | None]:
    """The best comparison of a sum with a number, and its total gain."""
    distinct, places = np.unique(visits.value(terms), return_inverse=True)
    if len(distinct) < 2:
        return -np.inf, None
    below = np.cumsum(np.bincount(places, gains))[:-1]
    totals = np.stack([below, gains.sum() - below])
    side, cut = np.unravel_index(totals.argmax(), totals.shape)
    operator, number = "<>"[side], float(distinct[cut : cut + 2].mean())
    if len(terms) == 1 and distinct.tolist() == [0, 1]:
        operator, number = "==", float(side)
    return float(totals.max()), Condition(terms, operator, constant(number))


def _separating_sum(visits: Visits, gains: Array, products: Products, most_terms: int) -> Sum:
    """Weighted logistic regression, which takes on the most promising product at each turn."""
    columns, sizes = _columns(visits, products)
    wanted, shares = gains > 0, abs(gains) / abs(gains).sum()
    chosen, weights, error = [0], np.zeros(1), np.inf
    for _ in range(most_terms):
        chances = expit(columns[:, chosen] @ weights)
        curvature = shares * (chances * (1 - chances) + 1e-3)
        more = [*chosen, _most_promising(columns, chosen, shares * (wanted - chances), curvature)]
        inputs, new = columns[:, more], np.append(weights, 0)
        for _ in range(_NEWTON_STEPS):
            chances = expit(inputs @ new)
            hessian = (inputs.T * shares * chances * (1 - chances)) @ inputs
            gradient = inputs.T @ (shares * (wanted - chances)) - _RIDGE * new
            new = new + np.linalg.solve(hessian + _RIDGE * np.eye(len(more)), gradient)
        new_error = shares @ np.logaddexp(0, np.where(wanted, -1, 1) * (inputs @ new))
        if more[-1] in chosen or new_error > _WORTH_A_TERM * error:
            break
        chosen, weights, error = more, new, new_error
    order = 1 + np.argsort(-abs(weights[1:]))
    terms = [(weights[n] / sizes[chosen[n]], products[chosen[n] - 1]) for n in order if weights[n]]
    return tuple(Term(float(weight / terms[0][0]), product) for weight, product in terms)


def _regression(
    columns: Array,
    sizes: Array,
    taught: Array,
    bounds: tuple[float, float],
    products: Products,
    most_terms: int,
) -> Sum:
    """Forward selection. Where the teacher is at a bound, any sum beyond that bound is right."""
    low, high = bounds
    chosen, weights = [0], np.array([taught.mean(dtype=np.float64)])
    shares, error = np.full(len(taught), 1 / len(taught)), taught.var()
    for _ in range(most_terms):
        misses = taught - (columns[:, chosen] @ weights).clip(low, high)
        more = [*chosen, _most_promising(columns, chosen, shares * misses, shares)]
        inputs, new = columns[:, more], np.append(weights, 0)
        for _ in range(_NEWTON_STEPS):
            counted = inputs[own := (inputs @ new).clip(low, high) != taught]
            gram = counted.T @ counted + _RIDGE * len(taught) * np.eye(len(more))
            new = new + np.linalg.solve(gram, counted.T @ (taught[own] - counted @ new))
        new_error = np.mean(np.square(taught - (inputs @ new).clip(low, high)))
        if more[-1] in chosen or new_error >= _WORTH_A_TERM * error:
            break
        chosen, weights, error = more, new, new_error
    if len(chosen) == 1:
        return constant(np.clip(weights[0], low, high))
    pairs = zip(chosen[1:], weights[1:], strict=True)
    terms = [Term(float(weight / sizes[place]), products[place - 1]) for place, weight in pairs]
    return (*terms, Term(float(weights[0])))


def _columns(visits: Visits, products: Products) -> tuple[Array, Array]:
    """A column of ones and each product's, at a size of 1, with the sizes that they had."""
    columns = np.stack([*map(visits.product, [(), *products])], axis=1, dtype=np.float64)
    sizes = np.sqrt(np.mean(np.square(columns), axis=0)) + 1e-12
    return columns / sizes, sizes


def _most_promising(columns: Array, chosen: list[int], misses: Array, curvature: Array) -> int:
    """The column that explains most of the misses, beyond what the chosen ones could."""
    known = columns[:, chosen]
    gram = (known.T * curvature) @ known + 1e-9 * np.eye(len(chosen))
    rest = columns - known @ np.linalg.solve(gram, (known.T * curvature) @ columns)
    return int(np.argmax(np.square(misses @ rest) / (curvature @ np.square(rest) + 1e-6)))
