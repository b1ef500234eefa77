"""Proposing lists of rules from the teacher's behaviour. The trainer judges them by playing.

The list that copies the teacher best seldom plays best, since a network spends most of its detail
on steps that do not matter. So each list is fitted to another small sample, with other terms.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from coachbox.trainers.distill.fitting import best_action, best_condition
from coachbox.trainers.policies.rules.language import (
    Action,
    Condition,
    Rule,
    Rules,
    briefing_of,
    replaced,
)
from coachbox.trainers.policies.rules.sums import change_of
from coachbox.trainers.policies.rules.tuning import size_of
from coachbox.trainers.policies.rules.visits import Visits

_SAMPLE_SIZES = (256, 512, 1024, 2048)
_TERMS = (1, 1, 2, 3, 4, 6, 8)
_CONDITIONS = (1, 1, 2, 3)
_MOST_PRODUCTS = 40
_CHOICE, _MOST_FITTED = 6, 150
_SIZE_COST = 0.003
_ACTIONS_TRIED = 4
_FEWEST_STEPS = 8


class Proposer:
    """Proposes from one round's steps. `with_changes` suits a teacher that has a memory."""

    def __init__(self, shown: Sequence[Visits], seed: int, *, with_changes: bool = False) -> None:
        self._random = np.random.default_rng(seed)
        self._sources = [*shown, *map(_near_the_action, shown)]
        names = [field.name for field in shown[0].spec.fields]
        names += map(change_of, names.copy()) if with_changes else ()
        self._factors = [name for name in names if any(np.ptp(v.product([name])) for v in shown)]

    def propose(
        self, start: Rules, count: int, max_rules: int, check: Callable[[], None]
    ) -> list[Rules]:
        """Of many more lists, those that copy the teacher best for their size, and some others."""
        fitted = self._fitted(start, min(_CHOICE * count, _MOST_FITTED + count), max_rules, check)
        tests = [one.at(self._random.integers(len(one), size=512)) for one in self._sources]
        test = sum(tests[1:], tests[0])
        best = sorted(
            fitted,
            key=lambda rules: (
                _SIZE_COST * size_of(rules) - test.agreement(test.decisions(rules)).mean()
            ),
        )
        return [*dict.fromkeys([*best[: min(count, _MOST_FITTED // _CHOICE)], *fitted])][:count]

    def _fitted(
        self, start: Rules, count: int, max_rules: int, check: Callable[[], None]
    ) -> list[Rules]:
        """Lists of every length from a start of one rule, and else changes to the start."""
        found: dict[Rules, None] = {}
        for _ in range(count if self._factors else 0):
            check()
            fit = self._new_fit()
            if len(start) > 1:
                batch = [*islice(fit.grown(start, refits=False), 1), fit.refitted(start)]
            else:
                batch = [
                    *islice(fit.grown(first := fit.first(), refits=True), max_rules - 1),
                    first,
                ]
            found |= dict.fromkeys(rules for rules in batch if len(rules) <= max_rules)
            if len(found) >= count:
                break
        return [*found][:count]

    def _new_fit(self) -> "_Fit":
        random, factors = self._random, self._factors
        half = int(random.choice(_SAMPLE_SIZES)) // 2
        sources = (self._sources[n] for n in random.integers(len(self._sources), size=2))
        one, other = (source.at(random.integers(len(source), size=half)) for source in sources)
        most_terms = int(random.choice(_TERMS))
        if most_terms == 1 or random.random() < 0.25:
            factors = random.permutation(factors)[: random.integers(1, 6)].tolist()
        products = [(factor,) for factor in factors]
        if random.random() < 0.4:
            degrees = random.integers(2, 4, _MOST_PRODUCTS)
            products += [tuple(sorted(random.choice(factors, n).tolist())) for n in degrees]
        return _Fit(one + other, [*dict.fromkeys(products)], most_terms, random)


class _Fit:
    """Fits rules to one sample, one part at a time (Carreira-Perpiñán and Tavallali, 2018)."""

    def __init__(
        self,
        shown: Visits,
        products: list[tuple[str, ...]],
        most_terms: int,
        random: np.random.Generator,
    ) -> None:
        self._shown, self._products, self._most_terms = shown, products, most_terms
        self._random = random
        self._most_conditions = int(random.choice(_CONDITIONS))
        self._is_continuous = isinstance(shown.spec.action_space, Box)

    def first(self) -> Rules:
        """One rule. A discrete action is any, since what is left for last shapes the rest."""
        if self._is_continuous:
            return (Rule((), self._action_for(np.ones(len(self._shown), np.bool_))),)
        return (Rule((), self._some_actions()[0]),)

    def grown(self, rules: Rules, *, refits: bool) -> Iterator[Rules]:
        """Yield ever longer lists. Each adds the rule that mends the most errors of the last."""
        shown = self._shown
        while True:
            place = int(self._random.integers(len(rules)))
            reached = shown.fired(rules) >= place
            now = shown.agreement(shown.decisions(rules))
            options = [
                (*self._region((shown.agreement(shown.taking(action)) - now) * reached), action)
                for action in self._some_actions()
            ]
            gain, when, action = max(options, key=lambda option: option[0])
            if gain <= 0:
                return
            rules = (*rules[:place], Rule(when, action), *rules[place:])
            rules = self.refitted(rules) if refits else rules
            yield rules

    def refitted(self, rules: Rules) -> Rules:
        """Fit each action to the steps that it decides, and each condition given all the rest."""
        shown = self._shown
        for place, (when, action) in enumerate(rules):
            fired = shown.fired(rules)
            if self._is_continuous and np.sum(fired == place) >= _FEWEST_STEPS:
                action = self._action_for(fired == place)
            if when:
                own, later = shown.taking(action), shown.decisions(rules[place + 1 :])
                gains = (shown.agreement(own) - shown.agreement(later)) * (fired >= place)
                gain, new = self._region(gains)
                when = new if new and gain > gains @ shown.hold(when) else when
            rules = replaced(rules, place, Rule(when, action))
        return rules

    def _region(self, gains: NDArray[Any]) -> tuple[float, tuple[Condition, ...]]:
        """Greedily pick the conditions under which the gains sum highest, and give that sum."""
        total, when = 0.0, tuple[Condition, ...]()
        for _ in range(self._most_conditions):
            if not (one := best_condition(self._shown, gains, self._products, self._most_terms)):
                break
            gains = gains * self._shown.hold([one])
            if when and gains.sum() <= total + 0.005 * len(gains):
                break
            total, when = float(gains.sum()), (*when, one)
        return total, when

    def _some_actions(self) -> list[Action]:
        """A few for a new rule. Continuous ones suit one end of some field."""
        random, shown = self._random, self._shown
        if not self._is_continuous:
            names = random.permutation([*briefing_of(shown.spec).actions])
            return [*names[:_ACTIONS_TRIED].tolist()]
        actions = []
        for _ in range(_ACTIONS_TRIED // 2):
            values = shown.product(self._products[random.integers(len(self._products))][:1])
            values = values * random.choice([-1, 1])
            actions.append(
                self._action_for(values >= np.quantile(values, random.uniform(0.2, 0.9)))
            )
        return actions

    def _action_for(self, steps: NDArray[np.bool_]) -> Action:
        return best_action(self._shown.at(steps), self._products, self._most_terms)


def _near_the_action(shown: Visits) -> Visits:
    """Keep the steps at which the agent is near the action, if the environment says."""
    field = briefing_of(shown.spec).attention
    return shown.at(near) if field and (near := shown.product([field]) != 0).any() else shown
