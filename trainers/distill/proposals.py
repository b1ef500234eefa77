"""Proposing lists of rules from the teacher's behaviour. The trainer judges them by playing.

The list that copies the teacher best seldom plays best, since a network spends most of its detail
on steps that do not matter. So each list is fitted to another small sample, over other fields.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from coachbox.trainers.distill.demonstrations import StepDemonstrations, concatenated
from coachbox.trainers.distill.vocabulary import Vocabulary, tidy
from coachbox.trainers.policies.rules.language import Condition, Rule, Rules, briefing_of

_SAMPLE_SIZES = (64, 128, 256, 512, 1024)
_MOST_CONDITIONS = 3
_MOST_FIELDS = 5
_SHIFTS = (-4, -2, -1, 1, 2, 4)


class Proposer:
    """Proposes from one round's demonstrations. The first is of the teacher's own episodes."""

    def __init__(
        self, vocabulary: Vocabulary, demonstrations: Sequence[StepDemonstrations], seed: int
    ) -> None:
        self._vocabulary = vocabulary
        self._random = np.random.default_rng(seed)
        self._sources = [*demonstrations, *map(self._near_the_action, demonstrations)]
        self._fields = [*dict.fromkeys(one.field for one in vocabulary.conditions)]

    def propose(
        self, current: Rules, count: int, max_rules: int, check: Callable[[], None]
    ) -> list[Rules]:
        """Mix new lists, the current one with one more rule, and the current one retuned."""
        found: dict[Rules, None] = {}
        for _ in range(count if self._fields else 0):
            check()
            batch = [*islice(self._grown(()), max_rules)]
            batch += islice(self._grown(current), 1)
            if len(current) > 1:
                batch += [self._retuned(current), self._retuned(self._retuned(current))]
            found |= dict.fromkeys(r for r in batch if r != current and len(r) <= max_rules)
            if len(found) >= count:
                break
        return [*found][:count]

    def _near_the_action(self, shown: StepDemonstrations) -> StepDemonstrations:
        """Keep the steps at which the agent is near the action, if the environment says."""
        if (field := briefing_of(self._vocabulary.spec).attention) is None:
            return shown
        near = shown.observations[:, self._vocabulary.columns[field]] != 0
        return shown.at(near) if near.any() else shown

    def _grown(self, rules: Rules) -> Iterator[Rules]:
        """Yield ever longer lists. Each adds the rule that mends the most errors of the last."""
        random, vocabulary = self._random, self._vocabulary
        size = int(random.choice(_SAMPLE_SIZES))
        sources = [self._sources[one] for one in random.integers(len(self._sources), size=2)]
        samples = [one.at(random.integers(len(one.actions), size=size // 2)) for one in sources]
        seen, taught = concatenated(samples)
        fields = random.permutation(self._fields)[: random.integers(1, _MOST_FIELDS + 1)].tolist()
        conditions = [one for one in vocabulary.conditions if one.field in fields]
        holds = vocabulary.holds(conditions, seen)
        longest = int(random.integers(1, _MOST_CONDITIONS + 1))

        rules = rules or (Rule((), vocabulary.actions[random.integers(len(vocabulary.actions))]),)
        while True:
            place = int(random.integers(len(rules)))
            fired, now = vocabulary.compare(rules, seen, taught)
            options = [
                _best_region(
                    (vocabulary.agreement(one, taught) - now) * (fired >= place), holds, longest
                )
                for one in vocabulary.actions
            ]
            best = max(range(len(options)), key=lambda option: options[option][0])
            gain, chosen = options[best]
            if gain <= 0:
                return
            rule = Rule(_tightest([conditions[one] for one in chosen]), vocabulary.actions[best])
            rules = (*rules[:place], rule, *rules[place:])
            yield rules

    def _retuned(self, rules: Rules) -> Rules:
        """Move one threshold a little, add one condition, or change one action."""
        random, vocabulary = self._random, self._vocabulary
        place, draw = int(random.integers(len(rules))), random.random()
        when, action = rules[place]
        if not when or draw < 0.1:
            action = vocabulary.actions[random.integers(len(vocabulary.actions))]
        elif draw < 0.35 and len(when) < _MOST_CONDITIONS:
            when = _tightest(
                [*when, vocabulary.conditions[random.integers(len(vocabulary.conditions))]]
            )
        else:
            which = int(random.integers(len(when)))
            if step := vocabulary.steps.get(when[which].field):
                value = tidy((round(when[which].value / step) + random.choice(_SHIFTS)) * step)
                when = (*when[:which], when[which]._replace(value=value), *when[which + 1 :])
        return (*rules[:place], Rule(when, action), *rules[place + 1 :])


def _best_region(
    gains: NDArray[np.float32], holds: NDArray[np.bool_], longest: int
) -> tuple[float, list[int]]:
    """Greedily pick the conditions under which the gains sum highest. Returns the sum too."""
    total, chosen = 0.0, list[int]()
    for _ in range(longest):
        sums = np.einsum("cm,m->c", holds, gains)
        best = int(sums.argmax())
        if chosen and sums[best] <= total + 1e-3:
            break
        total, gains = float(sums[best]), gains * holds[best]
        chosen.append(best)
    return total, chosen


def _tightest(conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    """Keep the last condition of each field and operator, lower bounds before upper ones."""
    kinds = {(one.field, one.operator): one for one in conditions}
    order = [one.field for one in conditions]
    return tuple(sorted(kinds.values(), key=lambda c: (order.index(c.field), c.operator == "<")))
