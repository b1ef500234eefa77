"""Random changes to rules. Every field, threshold and action is drawn from its whole range."""

import math
from random import Random

from gymnasium.spaces import Box

from coachbox.envs import EnvSpec, ObservationField
from coachbox.trainers.policies.rules.language import (
    MAX_CONDITIONS,
    Condition,
    Rule,
    Rules,
    briefing_of,
)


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
        if random.random() < 0.25:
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
        field = self._random.choice(self._spec.fields)
        threshold = _rounded(self._random.uniform(field.low, field.high), field)
        return Condition(field.name, self._random.choice(("<=", ">")), threshold)

    def _new_action(self) -> str | float:
        space = self._spec.action_space
        if not isinstance(space, Box) or self._random.random() < 0.5:
            return self._random.choice(list(briefing_of(self._spec).actions))
        return round(self._random.uniform(float(space.low[0]), float(space.high[0])), 1)

    def _shifted(self, condition: Condition) -> Condition:
        """A threshold moved by anything from a hundredth of its range to all of it."""
        field = self._fields[condition.field]
        spread = (field.high - field.low) * 10 ** self._random.uniform(-2, 0)
        value = min(max(self._random.gauss(condition.value, spread), field.low), field.high)
        return condition._replace(value=_rounded(value, field))


def _rounded(value: float, field: ObservationField) -> float:
    """Round to a step of the field, or else to about a hundredth of its range."""
    if field.step:
        return field.step * math.floor(value / field.step)
    return round(value, 1 - math.floor(math.log10(field.high - field.low) - 0.3))
