"""Tuning the numbers of rules on episodes, and making the rules as plain as the return allows."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from cmaes import CMA
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.runlog.stopwatch import ENVIRONMENT, spent_on
from coachbox.trainers.policies.policy import Policy
from coachbox.trainers.policies.rules.evaluators import RuleEvaluator, training_seeds
from coachbox.trainers.policies.rules.language import (
    MAX_TERMS,
    Rules,
    action_sums,
    replaced,
    terms_of,
)
from coachbox.trainers.policies.rules.numbers import (
    directions_of,
    normalised,
    numbers_of,
    rounded,
    tidied,
    with_numbers,
)
from coachbox.trainers.policies.rules.sums import Sum, Term, constant, is_constant
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.policies.rules.visits import Recorder, Visits

_VISITED_EPISODES = 6
_POPULATION = 16
_FIRST_STEP = 0.2
"""In units of `directions_of`, as are the precisions."""
_PRECISIONS = (0.5, 0.15, 0.05, 0.01)
_GENERATIONS_A_NUMBER, _FLAT_GENERATIONS = 5, 3
_FEWEST_EPISODES, _MOST_EPISODES = 3, 8
"""For each point of a generation, as far as the steps allow."""
_MOST_FAILED_CUTS = 5
_FEWEST_TESTED, _MOST_TESTED, _SURE = 32, 96, 2.5
"""The episodes that pass a plainer list, and the standard errors that end its test early."""
_MOST_NEW_TERMS, _DEGREES = 6, (1, 1, 1, 2)


class Tuner:
    """Tunes the rules that a group of agents share, while the others keep theirs."""

    def __init__(
        self, evaluator: RuleEvaluator, team: Mapping[str, Rules], group: Sequence[str], seed: int
    ) -> None:
        self.evaluator = evaluator
        self.current = team[group[0]]
        self._team, self._group = team, group
        self._random = np.random.default_rng(seed)
        self._visits: dict[Rules, Visits] = {}

    def team_with(self, rules: Rules) -> list[Rules]:
        return [rules if name in self._group else own for name, own in self._team.items()]

    def recorder(self, player: Rules | Policy, teacher: Policy | None = None) -> Recorder:
        """A recorder of the group's steps."""
        if isinstance(player, tuple):
            player = RulePolicy(self.team_with(player), self.evaluator.spec)
        return Recorder(player, np.array([name in self._group for name in self._team]), teacher)

    @spent_on(ENVIRONMENT)
    def record(self, recorder: Recorder, episodes: int) -> Visits:
        evaluator, seeds = self.evaluator, training_seeds(self._new_seed(), episodes)
        return recorder.record(evaluator.env, evaluator.spec, seeds, evaluator.check)

    def visit(self, rules: Rules) -> Visits:
        """The group's steps in a few episodes under these rules."""
        if rules not in self._visits:
            self._visits[rules] = self.record(self.recorder(rules), _VISITED_EPISODES)
        return self._visits[rules]

    def returns(
        self, lists: Sequence[Rules], episodes: int, seed: int | None = None
    ) -> NDArray[Any]:
        """Each list's returns on the same starts, which are new unless a seed is given."""
        seed = self._new_seed() if seed is None else seed
        return self.evaluator.returns([*map(self.team_with, lists)], seed, episodes)

    def tuned(self, rules: Rules, most_steps: int) -> Rules:
        """Tune by CMA-ES (Hansen, 2016), with new starts for each generation."""
        if not (most_steps and terms_of(rules) and len(visits := self.visit(rules))):
            return rules
        directions, spec = directions_of(rules, visits), self.evaluator.spec
        if not len(free := directions[directions.any(axis=1)]):
            return rules

        def moved(offsets: NDArray[Any]) -> Rules:
            return with_numbers(rules, numbers_of(rules) + offsets[: len(free)] @ free, spec)

        start = np.zeros(max(2, len(free)))  # It needs two dimensions.
        optimiser = CMA(start, _FIRST_STEP, population_size=_POPULATION, seed=self._new_seed())
        last_step, flat = self.evaluator.steps + most_steps, 0
        fewest = episodes = max(_FEWEST_EPISODES, self.evaluator.batch // _POPULATION)
        for left in reversed(range(_GENERATIONS_A_NUMBER * len(start))):
            points, began = [optimiser.ask() for _ in range(_POPULATION)], self.evaluator.steps
            means = self.returns([*map(moved, points)], episodes).mean(axis=1)
            optimiser.tell([*zip(points, (-means).tolist(), strict=True)])
            flat = flat + 1 if np.median(means) == means.max() else 0
            if flat == _FLAT_GENERATIONS or self.evaluator.steps >= last_step:
                break
            affordable = (last_step - self.evaluator.steps) / max(
                1, left * (self.evaluator.steps - began)
            )
            episodes = int(np.clip(episodes * affordable, fewest, _MOST_EPISODES))
        options = [rules, moved(optimiser.mean)]
        return options[int(self.returns(options, 2 * self.evaluator.batch).mean(axis=1).argmax())]

    def widened(self, rules: Rules) -> Rules:
        """The same rules with a few more terms, of weight 0, for tuning to try."""
        visits, random, spec = self.visit(rules), self._random, self.evaluator.spec
        fields = [
            one.name for one in spec.fields if len(visits) and visits.product([one.name]).std()
        ]
        for _ in range(random.integers(2, _MOST_NEW_TERMS + 1) if fields else 0):
            place = int(random.integers(len(rules)))
            rule = rules[place]
            if isinstance(spec.action_space, Box):
                rule = rule._replace(action=action_sums(rule.action, spec))
            sums = rule.sums
            open_sums = [2 * n for n, one in enumerate(rule.when) if one.operator != "=="]
            open_sums += range(2 * len(rule.when), len(sums))
            if open_sums:
                which = int(random.choice(open_sums))
                factors = tuple(sorted(random.choice(fields, random.choice(_DEGREES)).tolist()))
                if len(sums[which]) < MAX_TERMS and all(t.factors != factors for t in sums[which]):
                    sums[which] += (Term(0.0, factors),)
                    rules = replaced(rules, place, rule.with_sums(sums))
        return rules

    def simplified(self, rules: Rules, price: float) -> Rules:
        """Drop the rules, conditions and terms that earn less than `price` for each field named.

        Those are tried first whose loss changes the fewest decisions.
        """
        visits, is_as_good, failed = self.visit(rules), self._standard(rules), set[object]()
        size = size_of(rules)
        while len(visits) and len(failed) < _MOST_FAILED_CUTS:
            shown = Visits(visits.spec, visits.inputs, visits.decisions(rules))
            cuts = {part: cut for part, cut in _cuts(rules, visits) if part not in failed}
            if not cuts:
                break
            part = max(cuts, key=lambda part: shown.agreement(shown.decisions(cuts[part])).mean())
            if is_as_good(cuts[part], price * (size - size_of(cuts[part]))):
                rules = cuts[part]
            else:
                failed.add(part)
        return rules

    def rounded(self, rules: Rules, tolerance: float) -> Rules:
        """The roundest numbers that lose no more than `tolerance`, or else three digits of each."""
        visits, spec = self.visit(rules), self.evaluator.spec
        if not len(visits):
            return rules
        rules = normalised(tidied(rules, spec))
        sizes, scales = abs(numbers_of(rules)), abs(directions_of(rules, visits).diagonal())
        scales = np.where(scales, scales, np.minimum(sizes, 1))  # As for a flag.
        finest, is_as_good = rounded(rules, sizes / 100, spec), self._standard(rules)
        options = (rounded(rules, precision * scales, spec) for precision in _PRECISIONS)
        return next((option for option in options if is_as_good(option, tolerance)), finest)

    def _standard(self, rules: Rules) -> Callable[[Rules, float], bool]:
        """A test of whether other rules lose at most so much beside these.

        It plays more episodes while the answer is in doubt, so steady returns cost few.
        """
        seeds = [self._new_seed() for _ in range(max(2, _MOST_TESTED // self.evaluator.batch))]

        @cache
        def played(one: Rules, seed: int) -> NDArray[Any]:
            return np.asarray(self.returns([one], self.evaluator.batch, seed)[0])

        def is_as_good(other: Rules, tolerance: float) -> bool:
            margins = np.empty(0)
            for seed in seeds:
                margins = np.append(margins, played(other, seed) - played(rules, seed) + tolerance)
                is_clear = abs(margins.mean()) >= _SURE * margins.std() / math.sqrt(len(margins))
                if is_clear and (margins.mean() < 0 or len(margins) >= _FEWEST_TESTED):
                    break
            return bool(margins.mean() >= 0)

        return is_as_good

    def _new_seed(self) -> int:
        return int(self._random.integers(2**31))


def size_of(rules: Rules) -> int:
    """How much there is to read: the times that a field is named."""
    return sum(len(term.factors) for term in terms_of(rules))


def _cuts(rules: Rules, visits: Visits) -> Iterator[tuple[object, Rules]]:
    """Every way to drop one rule, condition or term, with the part that goes."""
    fired = visits.fired(rules)
    for place, rule in enumerate(rules):
        if rule.when:
            yield rule, replaced(rules, place)
        if place == len(rules) - 2:  # It takes the place of `otherwise`.
            yield (rule, "always"), (*rules[:place], rule._replace(when=()))
        for which in range(len(rule.when) if len(rule.when) > 1 else 0):
            yield rule.when[which], replaced(rules, place, rule.without(which))
        own = visits.at(fired == place) if (fired == place).any() else visits
        for which, terms in enumerate(rule.sums):
            for part, shorter in _shorter_sums(terms, own):
                cut = rule.with_sums([*rule.sums[:which], shorter, *rule.sums[which + 1 :]])
                if not any(is_constant(one.left) for one in cut.when):
                    yield part, tidied(replaced(rules, place, cut), visits.spec)


def _shorter_sums(terms: Sum, visits: Visits) -> Iterator[tuple[object, Sum]]:
    """The sum less one term, or with one factor of a product replaced by its mean."""
    for term in (term for term in terms if term.factors):
        rest = tuple(other for other in terms if other != term)
        yield term, constant(visits.value(terms).mean()) if is_constant(rest) else rest
        for place, factor in enumerate(term.factors if len(term.factors) > 1 else ()):
            others = term.factors[:place] + term.factors[place + 1 :]
            shares = np.square(visits.product(others), dtype=np.float64) + 1e-30
            weight = term.weight * float(np.average(visits.product([factor]), weights=shares))
            weight += sum(other.weight for other in rest if other.factors == others)
            kept = (other for other in rest if other.factors != others)
            yield (term, factor), (*kept, Term(weight, others))
