"""Random changes to rules. Every field, threshold and action is drawn from its whole range."""

from math import prod
from random import Random

from gymnasium.spaces import Box

from coachbox.envs import EnvSpec, ObservationField
from coachbox.trainers.policies.rules.language import (
    MAX_CONDITIONS,
    Action,
    Condition,
    Rule,
    Rules,
    briefing_of,
)
from coachbox.trainers.policies.rules.sums import Sum, Term, change_of, constant, field_of


class Mutator:
    """Mutates rules, knowing only the names and ranges of the fields and actions."""

    def __init__(self, spec: EnvSpec, max_rules: int, random: Random) -> None:
        self._spec = spec
        self._fields = {field.name: field for field in spec.fields}
        self._max_rules = max_rules
        self._random = random

    def mutate(self, rules: Rules) -> Rules:
        """Rules that are one or a few changes away, or now and then wholly new."""
        random = self._random
        if random.random() < (0.25 if len(rules) > 1 else 0.75):
            return (self._new_rule(), Rule((), self._new_action()))
        changed = list(rules)
        while tuple(changed) == rules or random.random() < 0.4:
            self._change(changed)
        return tuple(changed)

    def _change(self, rules: list[Rule]) -> None:
        random = self._random
        place = random.randrange(len(rules))
        when, action = rules[place]
        match random.choice(("add", "drop", "action", "narrow", "widen", "shift", "shift")):
            case "add" if len(rules) < self._max_rules:
                rules.insert(place, self._new_rule())
            case "drop" if when:
                del rules[place]
            case "action":
                rules[place] = Rule(when, self._new_action())
            case "narrow" if 0 < len(when) < MAX_CONDITIONS:
                rules[place] = Rule((*when, self._new_condition()), action)
            case "widen" if len(when) > 1:
                rules[place] = rules[place].without(random.randrange(len(when)))
            case "shift" if when:
                which = random.randrange(len(when))
                shifted = (self._shifted(c) if i == which else c for i, c in enumerate(when))
                rules[place] = Rule(tuple(shifted), action)

    def _new_rule(self) -> Rule:
        count = self._random.choice((1, 1, 2))
        return Rule(tuple(self._new_condition() for _ in range(count)), self._new_action())

    def _new_condition(self) -> Condition:
        random = self._random
        operator = random.choice("<>")
        if random.random() < 0.7:
            field = random.choice(self._spec.fields)
            return Condition.on(field.name, operator, self._value_of(field))
        terms = self._new_terms(1.0, random.choice((1, 2, 2)))
        left = tuple(Term(weight / terms[0].weight, factors) for weight, factors in terms)
        right = sum(
            w * prod(self._value_of(self._fields[field_of(f)]) for f in own) for w, own in left
        )
        return Condition(left, operator, constant(random.choice((0, right))))

    def _new_action(self) -> Action:
        random, space = self._random, self._spec.action_space
        if not isinstance(space, Box) or random.random() < 0.2:
            return random.choice(list(briefing_of(self._spec).actions))
        return tuple(
            self._new_terms((high - low) * 10 ** random.uniform(-0.5, 1), random.choice((1, 2, 3)))
            if random.random() < 0.8
            else constant(random.uniform(low, high))
            for low, high in zip(space.low.tolist(), space.high.tolist(), strict=True)
        )

    def _new_terms(self, size: float, count: int) -> Sum:
        """Up to `count` terms, each of which reaches about `size` over its fields' ranges."""
        random, terms = self._random, {}
        for _ in range(count):
            fields = random.choices(self._spec.fields, k=random.choice((1, 1, 1, 1, 2, 2, 3)))
            factors = (change_of(f.name) if random.random() < 0.05 else f.name for f in fields)
            reach = prod((field.high - field.low) / 2 for field in fields) or 1
            terms[tuple(sorted(factors))] = random.gauss(0, size) / reach
        return tuple(Term(weight, factors) for factors, weight in terms.items())

    def _value_of(self, field: ObservationField) -> float:
        """Anywhere in the field's range, and often 0."""
        if field.low < 0 < field.high and self._random.random() < 0.2:
            return 0.0
        value = self._random.uniform(field.low, field.high)
        return field.step * (value // field.step + 0.5) if field.step else value

    def _shifted(self, condition: Condition) -> Condition:
        """A threshold moved by anything from a hundredth of its range to all of it."""
        if not condition.threshold:
            return self._new_condition()
        name, value = condition.threshold
        field = self._fields[name]
        value = self._random.gauss(
            value, (field.high - field.low) * 10 ** self._random.uniform(-2, 0)
        )
        return Condition.on(name, condition.operator, min(max(value, field.low), field.high))
