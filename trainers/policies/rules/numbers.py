"""The numbers of a list of rules, as a vector that an optimiser can move."""

import math
from typing import Any

import numpy as np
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


def scales_of(rules: Rules, visits: Visits) -> Vector:
    """For each number, the change that moves its sum by about the sum's own spread.

    It is 0 for a number that should stay: in a test of equality or of a flag, and a condition's
    first weight, since scaling all of them would change nothing.
    """
    fired, space, scales = visits.fired(rules), visits.spec.action_space, list[float]()

    def where(chosen: NDArray[Any]) -> Visits:
        return visits.at(chosen) if chosen.sum() >= _FEWEST_STEPS else visits

    for place, rule in enumerate(rules):
        for condition in rule.when:
            scales += _condition_scales(condition, where(fired >= place), visits)
        if not isinstance(rule.action, str) and isinstance(space, Box):
            own = where(fired == place)
            for terms, width in zip(rule.action, (space.high - space.low).tolist(), strict=True):
                spread = max(_spread(terms, own), width / 3)
                scales += [_scale(term, spread, own) for term in terms]
    return np.array(scales)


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


def _condition_scales(condition: Condition, reached: Visits, visits: Visits) -> list[float]:
    terms = condition.left + condition.right
    varying = [place for place, term in enumerate(terms) if term.factors]
    first = terms[varying[0]].factors
    is_flag = len(varying) == 1 and len(np.unique(visits.product(first))) == 2
    if condition.operator == "==" or is_flag:
        return [0.0] * len(terms)
    spread = _spread(terms, reached) or _spread(terms, visits)
    return [0.0 if n == varying[0] else _scale(t, spread, reached) for n, t in enumerate(terms)]


def _spread(terms: Sum, visits: Visits) -> float:
    return math.hypot(*(weight * float(visits.product(own).std()) for weight, own in terms))


def _scale(term: Term, spread: float, visits: Visits) -> float:
    """A field that hardly moves in these steps could otherwise get any weight."""
    size = float(np.sqrt(np.mean(np.square(visits.product(term.factors), dtype=np.float64))))
    scale = spread / size if size else 0.0
    return min(scale, 10 * abs(term.weight)) if term.factors and term.weight else scale
