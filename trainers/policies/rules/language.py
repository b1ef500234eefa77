"""Ordered rules over named observation fields. They are data, and are never run as code.

    if cos > 0.8 and change(spin) < spin * sin then -7.4 * sin - 1.6 * spin
    otherwise 2

The first rule whose conditions all hold decides. The last has none, so one always does.
"""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box

from coachbox.configs.suggestions import one_of
from coachbox.envs import Briefing, EnvSpec
from coachbox.envs.core.words import LANDMARKS, ONLY_A_MODEL, plain_briefing, why_unreadable
from coachbox.trainers.policies.rules.sums import (
    MAX_FACTORS,
    Sum,
    Term,
    constant,
    field_of,
    is_constant,
    parse_sum,
    sum_text,
)
from coachbox.trainers.policies.rules.sums import RuleError as RuleError

MAX_RULES = 12
"""Counting `otherwise`."""
MAX_CONDITIONS = 4
MAX_TERMS = 12
"""In one sum."""
MAX_LINE = 10_000
"""Characters of one rule."""
OPERATORS = ("<", "<=", ">", ">=", "==")

_RULE = re.compile(r"(?:\d+[.)] )?(?:if (.+?),? then|otherwise|else),? (.+?)\.?", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans(
    {"≤": "<=", "≥": ">=", "²": "^2", "³": "^3", "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"}
    | {"\N{MULTIPLICATION SIGN}": "*", "\N{MIDDLE DOT}": "*"}
)


class Condition(NamedTuple):
    """A comparison of two sums."""

    left: Sum
    operator: str
    right: Sum

    @classmethod
    def on(cls, field: str, operator: str, value: float) -> "Condition":
        """The comparison of one field with a number."""
        return cls((Term(1.0, (field,)),), operator, constant(value))

    @property
    def threshold(self) -> tuple[str, float] | None:
        """The field and the number, if it compares just these."""
        match self.left, self.right:
            case [Term(1, [field])], [Term(value, [])] if field == field_of(field):
                return field, value
        return None

    def __str__(self) -> str:
        return f"{sum_text(self.left)} {self.operator} {sum_text(self.right)}"


Action = str | tuple[Sum, ...]
"""A name, or a sum for each dimension of a continuous action."""


class Rule(NamedTuple):
    """An action, and when to take it."""

    when: tuple[Condition, ...]
    action: Action

    @property
    def sums(self) -> list[Sum]:
        """Both sides of each condition, and then the action's dimensions."""
        sides = [side for one in self.when for side in (one.left, one.right)]
        return sides if isinstance(self.action, str) else [*sides, *self.action]

    def with_sums(self, sums: Iterable[Sum]) -> "Rule":
        """The rule with others in place of its `sums`."""
        new = iter(sums)
        when = tuple(Condition(next(new), one.operator, next(new)) for one in self.when)
        return Rule(when, self.action if isinstance(self.action, str) else tuple(new))

    def without(self, which: int) -> "Rule":
        """The rule less one of its conditions."""
        return Rule((*self.when[:which], *self.when[which + 1 :]), self.action)

    def __str__(self) -> str:
        action = self.action
        text = action if isinstance(action, str) else ", ".join(map(sum_text, action))
        if not isinstance(action, str) and text in LANDMARKS:  # A field has an action's name.
            text = f"1 * {text}"
        if not self.when:
            return f"otherwise {text}"
        return f"if {' and '.join(map(str, self.when))} then {text}"


Rules = tuple[Rule, ...]


def briefing_of(spec: EnvSpec) -> Briefing:
    """The names that text and rules use: the environment's own, or default ones."""
    if not spec.in_text and (problem := why_unreadable(spec)):
        raise RuleError(problem)
    return spec.briefing or plain_briefing(spec)


def idle_rules(spec: EnvSpec) -> Rules:
    """Rules that always take the default action, which does nothing if any action does."""
    return (Rule((), briefing_of(spec).idle),)


def as_lines(rules: Rules) -> tuple[str, ...]:
    """The form in which rules are shown and stored, and which `parse_rules` reads."""
    return tuple(map(str, rules))


def replaced(rules: Rules, place: int, *others: Rule) -> Rules:
    """The rules, with any number of others in the place of one."""
    return (*rules[:place], *others, *rules[place + 1 :])


def terms_of(rules: Rules) -> list[Term]:
    return [term for rule in rules for terms in rule.sums for term in terms]


def factors_of(rules: Rules) -> list[str]:
    """The fields and changes that the rules read, in the order of their first use."""
    return [*dict.fromkeys(factor for term in terms_of(rules) for factor in term.factors)]


def action_sums(action: Action, spec: EnvSpec) -> tuple[Sum, ...]:
    """What the environment is given, by dimension. A discrete action has one, its number."""
    if not isinstance(action, str):
        return action
    return (constant(briefing_of(spec).actions[action]),) * (spec.action_space.shape or (1,))[0]


def parse_rules(lines: Iterable[str], spec: EnvSpec) -> Rules:
    """Read rules, one a line. Blank lines and `#` comments are passed over."""
    if spec.in_text:
        raise RuleError(f"rules can't play this environment: {ONLY_A_MODEL}")
    texts = (" ".join(line.partition("#")[0].translate(_TYPOGRAPHY).split()) for line in lines)
    first = islice(filter(None, texts), MAX_RULES + 1)
    return checked_rules([_parse_rule(text, spec) for text in first], spec)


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
        if problem := _action_problem(rule.action, spec) or _problem(rule, spec):
            raise RuleError(f"in `{rule!s:.200}`, {problem}")
    return rules


def _problem(rule: Rule, spec: EnvSpec) -> str | None:
    names = [field.name for field in spec.fields]
    if len(rule.when) > MAX_CONDITIONS:
        return f"there are more than {MAX_CONDITIONS} conditions"
    if any(len(terms) > MAX_TERMS for terms in rule.sums):
        return f"a sum has more than {MAX_TERMS} terms"
    for weight, factors in terms_of((rule,)):
        if unknown := [field for field in map(field_of, factors) if field not in names]:
            return f"the field {one_of(unknown[0], names)}"
        if len(factors) > MAX_FACTORS:
            return f"a term multiplies more than {MAX_FACTORS} fields"
        if not abs(weight) < 1e30:
            return f"{weight} should be an ordinary number"
    if any(is_constant(one.left + one.right) for one in rule.when):
        return "a condition has no field"
    return None


def _action_problem(action: Action, spec: EnvSpec) -> str | None:
    space, names = spec.action_space, briefing_of(spec).actions
    if action in names:
        return None
    advice = f"the action should be one of {', '.join(names)}"
    if not isinstance(space, Box):
        return advice
    if isinstance(action, str) or len(action) != len(space.low):
        sums = f"{len(space.low)} sums with commas between" if len(space.low) > 1 else "a sum"
        return f"{advice}, or {sums}"
    for terms, low, high in zip(action, space.low, space.high, strict=True):
        value = np.clip(sum(term.weight for term in terms), -1e30, 1e30)
        if is_constant(terms) and not low <= np.float32(value) <= high:
            return f"{advice}, or a number from {low:g} to {high:g}"
    return None


def _parse_rule(text: str, spec: EnvSpec) -> Rule:
    match = _RULE.fullmatch(checked_line(text))
    if not match:
        raise RuleError(
            f"`{text:.200}` should read `if FIELD < NUMBER then ACTION` or `otherwise ACTION`"
        )
    parts = match[1].lower().split(" and ") if match[1] else []
    return Rule(tuple(map(_parse_condition, parts)), _parse_action(match[2].lower(), spec))


def _parse_condition(text: str) -> Condition:
    parts = re.split(r"(<=|>=|==|<|>|=)", text)
    if len(parts) != 3 or "!" in text:
        raise RuleError(
            f"`{text:.200}` should compare two sums, such as a field and a number, by one of "
            f"{' '.join(OPERATORS)}"
        )
    left, operator, right = parts
    return Condition(parse_sum(left), "==" if operator == "=" else operator, parse_sum(right))


def _parse_action(text: str, spec: EnvSpec) -> Action:
    is_word = text.isidentifier() and text not in (field.name for field in spec.fields)
    if is_word or text in briefing_of(spec).actions or not isinstance(spec.action_space, Box):
        return text
    if text[0] + text[-1] in ("[]", "()"):
        text = text[1:-1]
    return tuple(map(parse_sum, text.split(",")))
