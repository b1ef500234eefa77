"""The numbers of a list of rules, as a vector that an optimiser can move."""

import math
from typing import Any

import numpy as np
import scipy
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.envs import EnvSpec
from coachbox.trainers.policies.rules.language import Condition, Rule, Rules, terms_of
from coachbox.trainers.policies.rules.sums import Sum, Term, constant, is_constant
from coachbox.trainers.policies.rules.visits import Visits

Vector = NDArray[np.float64]
_FEWEST_STEPS = 20
_FLIP = str.maketrans("<>", "><")


def numbers_of(rules: Rules) -> Vector:
    return np.array([term.weight for term in terms_of(rules)])


def with_numbers(rules: Rules, numbers: Vector, spec: EnvSpec) -> Rules:
    """The rules with other `numbers_of`. An action that is a plain number stays within bounds."""
    new = iter(numbers.tolist())
    changed = (
        rule.with_sums([tuple(Term(next(new), term.factors) for term in one) for one in rule.sums])
        for rule in rules
    )
    return tuple(within_bounds(rule, spec) for rule in changed)


def within_bounds(rule: Rule, spec: EnvSpec) -> Rule:
    space = spec.action_space
    if isinstance(rule.action, str) or not isinstance(space, Box):
        return rule
    action = (
        constant(min(max(sum(w for w, _ in terms), float(str(low))), float(str(high))))
        if is_constant(terms)
        else terms
        for terms, low, high in zip(rule.action, space.low, space.high, strict=True)
    )
    return Rule(rule.when, tuple(action))


def directions_of(rules: Rules, visits: Visits) -> Vector:
    """For each number, a change of all numbers that moves its sum by about the sum's own spread.

    Where the sum has a constant, that makes up for the mean of the number's term, so the directions
    are nearly independent. One is all zeros where its number should stay.
    """
    fired, space, blocks = visits.fired(rules), visits.spec.action_space, [np.zeros((0, 0))]

    def where(chosen: NDArray[Any]) -> Visits:
        return visits.at(chosen) if chosen.sum() >= _FEWEST_STEPS else visits

    for place, rule in enumerate(rules):
        blocks += [_condition_directions(one, where(fired >= place), visits) for one in rule.when]
        if not isinstance(rule.action, str) and isinstance(space, Box):
            own = where(fired == place)
            for terms, width in zip(rule.action, (space.high - space.low).tolist(), strict=True):
                blocks.append(_directions(terms, max(_spread(terms, own), width / 3), own))
    return np.asarray(scipy.linalg.block_diag(*blocks))


def rounded(rules: Rules, precision: Vector, spec: EnvSpec) -> Rules:
    """Round each number to the largest power of ten within its precision, unless that is 0."""
    numbers = [
        round(number, -math.floor(math.log10(step))) + 0.0 if step else number
        for number, step in zip(numbers_of(rules).tolist(), precision.tolist(), strict=True)
    ]
    return tidied(with_numbers(rules, np.array(numbers), spec), spec)


def tidied(rules: Rules, spec: EnvSpec) -> Rules:
    """The rules without terms of weight 0, unless a condition would be left without a field."""

    def tidy(terms: Sum) -> Sum:
        kept = sorted((term for term in terms if term.weight), key=lambda term: not term.factors)
        return tuple(kept) or constant(0)

    results = []
    for rule in rules:
        new = within_bounds(rule.with_sums(map(tidy, rule.sums)), spec)
        results.append(rule if any(is_constant(c.left + c.right) for c in new.when) else new)
    return tuple(results)


def normalised(rules: Rules) -> Rules:
    """The same rules, with each condition scaled so that its first field has a weight of 1."""

    def scaled(condition: Condition) -> Condition:
        left, operator, right = condition
        first = next((term.weight for term in left + right if term.factors and term.weight), 1)
        left, right = (tuple(Term(w / first, own) for w, own in side) for side in (left, right))
        return Condition(left, operator.translate(_FLIP) if first < 0 else operator, right)

    return tuple(rule._replace(when=tuple(map(scaled, rule.when))) for rule in rules)


def _condition_directions(condition: Condition, reached: Visits, visits: Visits) -> Vector:
    """Tests of equality or of a flag stay. So does the first weight, which only sets the scale."""
    terms = condition.left + condition.right
    varying = [place for place, term in enumerate(terms) if term.factors]
    is_flag = len(varying) == 1 and len(np.unique(visits.product(terms[varying[0]].factors))) == 2
    if condition.operator == "==" or is_flag:
        return np.zeros((len(terms), len(terms)))
    directions = _directions(terms, _spread(terms, reached) or _spread(terms, visits), reached)
    directions[varying[0]] = 0
    directions[:, len(condition.left) :] *= -1
    return directions


def _directions(terms: Sum, spread: float, visits: Visits) -> Vector:
    directions = np.zeros((len(terms), len(terms)))
    offset = next((place for place, term in enumerate(terms) if not term.factors), None)
    for place, (weight, factors) in enumerate(terms):
        values = visits.product(factors).astype(np.float64)
        mean = values.mean() if factors and offset is not None else 0.0
        size = math.hypot(np.sqrt(np.mean(np.square(values - mean))), 0.2 * mean)
        scale = spread / size if size else 0.0
        # A field that hardly moves in these steps could otherwise get any weight.
        directions[place, place] = min(scale, 10 * abs(weight)) if factors and weight else scale
        if mean:
            directions[place, offset] = -mean * directions[place, place]
    return directions


def _spread(terms: Sum, visits: Visits) -> float:
    return math.hypot(*(weight * float(visits.product(own).std()) for weight, own in terms))
