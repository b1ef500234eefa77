"""Lists of rules that the teacher's behaviour suggests. None is judged here.

The list that copies the teacher best seldom plays best: a network spends most of its detail on
moments that do not matter. So each list is fitted to another small sample, over other fields.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from coachbox.trainers.distill.demonstrations import StepDemonstrations, joined, sample
from coachbox.trainers.distill.vocabulary import Vocabulary, tidy
from coachbox.trainers.policies.rules.language import Condition, Rule, Rules, briefing_of

_SAMPLE_SIZES = (64, 128, 256, 512, 1024)
_MOST_CONDITIONS = 3
_MOST_FIELDS = 5
_SHIFTS = (-4, -2, -1, 1, 2, 4)


class Proposer:
    """Works from one round's lessons, of which the first is of the teacher's own episodes."""

    def __init__(
        self, vocabulary: Vocabulary, lessons: Sequence[StepDemonstrations], seed: int
    ) -> None:
        self._vocabulary = vocabulary
        self._random = np.random.default_rng(seed)
        self._sources = [*lessons, *(self._attentive(lesson) for lesson in lessons)]
        self._fields = [*dict.fromkeys(one.field for one in vocabulary.conditions)]

    def propose(
        self, current: Rules, count: int, max_rules: int, check: Callable[[], None]
    ) -> list[Rules]:
        """New lists, the current one with a rule more, and the current one retuned, in turn."""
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

    def _attentive(self, lesson: StepDemonstrations) -> StepDemonstrations:
        """The moments at which an agent is near the action, if the environment tells."""
        if (field := briefing_of(self._vocabulary.spec).attention) is None:
            return lesson
        near = lesson.observations[:, self._vocabulary.columns[field]] != 0
        return StepDemonstrations(*(part[near] for part in lesson)) if near.any() else lesson

    def _grown(self, rules: Rules) -> Iterator[Rules]:
        """Ever longer lists. Each has one rule more, which mends the most of the last's errors."""
        random, words = self._random, self._vocabulary
        size = int(random.choice(_SAMPLE_SIZES))
        sources = random.integers(len(self._sources), size=2)
        seen, taught = joined([sample(self._sources[one], size // 2, random) for one in sources])
        fields = random.permutation(self._fields)[: random.integers(1, _MOST_FIELDS + 1)].tolist()
        conditions = [one for one in words.conditions if one.field in fields]
        holds = words.holds(conditions, seen)
        longest = int(random.integers(1, _MOST_CONDITIONS + 1))

        rules = rules or (Rule((), words.actions[random.integers(len(words.actions))]),)
        while True:
            place = int(random.integers(len(rules)))
            fired = first_holding(rules, words, seen)
            now = np.choose(fired, [words.likeness(rule.action, taught) for rule in rules])
            options = [
                _best_region((words.likeness(one, taught) - now) * (fired >= place), holds, longest)
                for one in words.actions
            ]
            best = max(range(len(options)), key=lambda option: options[option][0])
            gain, chosen = options[best]
            if gain <= 0:
                return
            rule = Rule(_tightest([conditions[one] for one in chosen]), words.actions[best])
            rules = (*rules[:place], rule, *rules[place:])
            yield rules

    def _retuned(self, rules: Rules) -> Rules:
        """With one threshold moved a little, one condition more, or one action changed."""
        random, words = self._random, self._vocabulary
        place, draw = int(random.integers(len(rules))), random.random()
        when, action = rules[place]
        if not when or draw < 0.1:
            action = words.actions[random.integers(len(words.actions))]
        elif draw < 0.35 and len(when) < _MOST_CONDITIONS:
            when = _tightest([*when, words.conditions[random.integers(len(words.conditions))]])
        else:
            which = int(random.integers(len(when)))
            if step := words.steps.get(when[which].field):
                value = tidy((round(when[which].value / step) + random.choice(_SHIFTS)) * step)
                when = (*when[:which], when[which]._replace(value=value), *when[which + 1 :])
        return (*rules[:place], Rule(when, action), *rules[place + 1 :])


def first_holding(
    rules: Rules, vocabulary: Vocabulary, observations: NDArray[np.float32]
) -> NDArray[np.intp]:
    """The place of the rule that decides at each moment."""
    holding = [vocabulary.holds(rule.when, observations).all(axis=0) for rule in rules]
    return np.asarray(np.argmax(holding, axis=0))


def _best_region(
    gains: NDArray[np.float32], holds: NDArray[np.bool_], longest: int
) -> tuple[float, list[int]]:
    """The conditions, picked greedily, under which the gains add up to the most; and that sum."""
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
    """The last of each kind, with a field's lower bound just before its upper one."""
    kinds = {(one.field, one.operator): one for one in conditions}
    order = [one.field for one in conditions]
    return tuple(sorted(kinds.values(), key=lambda c: (order.index(c.field), c.operator == "<")))
