"""Ordered rules over named observation fields. They are data, and are never run as code.

    if ball_dx < -15 and height <= 40 then up
    otherwise down

The first rule whose conditions all hold decides. The last has none, so one always does.
"""

import math
import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from gymnasium.spaces import Box

from coachbox.configs.suggestions import one_of
from coachbox.envs import Briefing, EnvSpec
from coachbox.envs.core.words import plain_briefing, why_unreadable

MAX_RULES = 12
"""Counting `otherwise`."""
MAX_CONDITIONS = 4
MAX_LINE = 1000
"""Characters of one rule."""
OPERATORS = ("<", "<=", ">", ">=", "==")

_RULE = re.compile(r"(?:\d+[.)] )?(?:if (.+?),? then|otherwise|else),? (\S+?)\.?", re.IGNORECASE)
_CONDITION = re.compile(r"(\w+) ?(<=|>=|==|<|>|=) ?(\S+)")
_TYPOGRAPHY = str.maketrans({"≤": "<=", "≥": ">=", "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"})


class RuleError(ValueError):
    """A rule is invalid. The message names the rule and its fault."""


class Condition(NamedTuple):
    """A comparison of one field with a number."""

    field: str
    operator: str
    value: float

    def __str__(self) -> str:
        return f"{self.field} {self.operator} {number_text(self.value)}"


class Rule(NamedTuple):
    """An action by name, or by number where actions are continuous, and when to take it."""

    when: tuple[Condition, ...]
    action: str | float

    def without(self, which: int) -> "Rule":
        """The rule less one of its conditions."""
        return Rule((*self.when[:which], *self.when[which + 1 :]), self.action)

    def __str__(self) -> str:
        action = self.action if isinstance(self.action, str) else number_text(self.action)
        if not self.when:
            return f"otherwise {action}"
        return f"if {' and '.join(map(str, self.when))} then {action}"


Rules = tuple[Rule, ...]


def briefing_of(spec: EnvSpec) -> Briefing:
    """The names that text and rules use: the environment's own, or default ones."""
    if problem := why_unreadable(spec):
        raise RuleError(problem)
    return spec.briefing or plain_briefing(spec)


def idle_rules(spec: EnvSpec) -> Rules:
    """Rules that always take the default action, which does nothing if any action does."""
    return (Rule((), briefing_of(spec).idle),)


def as_lines(rules: Rules) -> tuple[str, ...]:
    """The form in which rules are shown and stored, and which `parse_rules` reads."""
    return tuple(map(str, rules))


def parse_rules(lines: Iterable[str], spec: EnvSpec) -> Rules:
    """Read rules, one a line. Blank lines and `#` comments are passed over."""
    texts = (" ".join(line.partition("#")[0].translate(_TYPOGRAPHY).split()) for line in lines)
    first = islice(filter(None, texts), MAX_RULES + 1)
    return checked_rules([_parse_rule(text) for text in first], spec)


def checked_line(line: str) -> str:
    """Return the line, or raise `RuleError` if it is too long for a rule."""
    if len(line) > MAX_LINE:
        raise RuleError(f"`{line[:40]}...` is over the limit of {MAX_LINE:,} characters for a rule")
    return line


def checked_rules(rules: Iterable[Rule], spec: EnvSpec) -> Rules:
    """Check rules against an environment. A missing `otherwise` gets the default action."""
    rules = tuple(rules)
    if not rules:
        raise RuleError("there are no rules")
    if rules[-1].when:
        rules += idle_rules(spec)
    if len(rules) > MAX_RULES:
        raise RuleError(
            f"there are too many rules: at most {MAX_RULES} are allowed, with `otherwise`"
        )
    for number, rule in enumerate(rules, start=1):
        if not rule.when and number < len(rules):
            raise RuleError(f"rule {number} has no condition, so the rules after it never apply")
        if problem := _problem(rule, spec):
            raise RuleError(f"in `{rule}`, {problem}")
    return rules


def action_value(action: str | float, spec: EnvSpec) -> float | None:
    """The number that the environment takes for an action, or None if there is no such action."""
    if isinstance(action, str):
        return briefing_of(spec).actions.get(action)
    space = spec.action_space
    allowed = isinstance(space, Box) and space.low[0] <= action <= space.high[0]
    return action if allowed else None


def _problem(rule: Rule, spec: EnvSpec) -> str | None:
    names = [field.name for field in spec.fields]
    if len(rule.when) > MAX_CONDITIONS:
        return f"there are more than {MAX_CONDITIONS} conditions"
    for field, operator, value in rule.when:
        if field not in names:
            return f"the field {one_of(field, names)}"
        if operator not in OPERATORS:
            return f"the operator should be one of {' '.join(OPERATORS)}"
        if not (math.isfinite(value) and abs(value) < 1e30):
            return f"{field} should be compared with an ordinary number"
    if action_value(rule.action, spec) is None:
        space, choices = spec.action_space, ", ".join(briefing_of(spec).actions)
        if isinstance(space, Box):
            choices += f", or a number from {space.low[0]:g} to {space.high[0]:g}"
        return f"the action should be one of {choices}"
    return None


def _parse_rule(text: str) -> Rule:
    match = _RULE.fullmatch(checked_line(text))
    if not match:
        raise RuleError(
            f"`{text}` should read `if FIELD < NUMBER then ACTION` or `otherwise ACTION`"
        )
    parts = re.split(" and ", match[1], flags=re.IGNORECASE) if match[1] else []
    number = _number(match[2])
    return Rule(tuple(map(_parse_condition, parts)), match[2].lower() if number is None else number)


def _parse_condition(text: str) -> Condition:
    match = _CONDITION.fullmatch(text)
    if not match or (value := _number(match[3])) is None:
        raise RuleError(f"`{text}` should be a field, one of {' '.join(OPERATORS)}, and a number")
    return Condition(match[1].lower(), "==" if match[2] == "=" else match[2], value)


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")
