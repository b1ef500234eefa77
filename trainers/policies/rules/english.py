"""Writing rules as plain English, and reading that English back as rules."""

import re
from collections.abc import Iterator, Sequence

from coachbox.envs import EnvSpec, ObservationField
from coachbox.trainers.policies.rules.language import (
    Condition,
    Rule,
    RuleError,
    Rules,
    briefing_of,
    checked_line,
    number_text,
    parse_rules,
)

_COMPARISONS = {"<": "below", ">": "above", "<=": "at most", ">=": "at least"}
_DIRECTIONS = ("up", "down", "left", "right", "forward", "back", "north", "south", "east", "west")
_VERBS = ("stay", "wait", "pass", "coast", "hold")
_GLOSSARY = "What the words mean:"
_OPENING = re.compile(r"Go by .+ alone\. In each \w+, follow the first line that applies\.")
_NUMBER = r"[-+]?[\d.]+(?:e[-+]?\d+)?"


def as_english(rules: Rules, spec: EnvSpec) -> str:
    """Write an opening that names the fields used, a numbered line a rule, and a glossary."""
    if len(rules) == 1:
        return f"Always {_doing(rules[0].action)}."
    fields = {field.name: field for field in spec.fields}
    used = [fields[name] for name in dict.fromkeys(c.field for rule in rules for c in rule.when)]
    opening = (
        f"Go by {_listed([*map(_label, used)])} alone. "
        f"In each {briefing_of(spec).step_name}, follow the first line that applies."
    )
    lines = [f"{number}. {_sentence(rule, fields)}" for number, rule in enumerate(rules, start=1)]
    parts = [opening, "\n".join(lines)]
    if meanings := [_meaning(field) for field in used if field.description or field.label]:
        parts.append("\n".join([_GLOSSARY, *meanings]))
    return "\n\n".join(parts)


def is_english(text: str) -> bool:
    """Whether a text opens as those of `as_english` do."""
    text = " ".join(text.split())
    return bool(_OPENING.match(text) or re.fullmatch(r"Always \S+( \S+)?\.", text))


def read_english(text: str, spec: EnvSpec) -> Rules:
    """Read what `as_english` writes, or rules in their own form, or a mixture.

    A sentence that is neither is refused, since the rules could not follow it.
    """
    # A field's description may change with the environment's settings, but its name can't.
    terms = {_meaning(field).partition(":")[0] for field in spec.fields}
    lines = (" ".join(line.split()) for line in text.splitlines())
    own = [
        line
        for line in lines
        if line[:1] not in ("", "#") and line != _GLOSSARY and line.partition(":")[0] not in terms
        if not _OPENING.fullmatch(line)
    ]
    for line in own:
        if not re.match(r"(\d+[.)] )?(if|otherwise|else|always)\b", line, re.IGNORECASE):
            raise RuleError(
                f"`{line:.200}` is no rule. Begin it with If or Otherwise, or remove it"
            )
    return parse_rules((_as_rule(line, spec) for line in own), spec)


def _sentence(rule: Rule, fields: dict[str, ObservationField]) -> str:
    if not rule.when:
        return f"Otherwise, {_doing(rule.action)}."
    return f"If {' and '.join(_clauses(rule.when, fields))}, {_doing(rule.action)}."


def _clauses(when: Sequence[Condition], fields: dict[str, ObservationField]) -> Iterator[str]:
    rest = list(when)
    while rest:
        first = rest.pop(0)
        field, number = fields[first.field], number_text(first.value)
        if first.operator == ">" and rest and rest[0][:2] == (first.field, "<"):
            test = f"between {number} and {number_text(rest.pop(0).value)}"
        else:
            test = f"{_COMPARISONS.get(first.operator, '')} {number}".strip()
        yield f"{_label(field)} is {test} {field.unit}".strip()


def _doing(action: str | float) -> str:
    if not isinstance(action, str):
        return f"apply {number_text(action)}"
    verb = "go " if action in _DIRECTIONS else "" if action in _VERBS else "choose "
    return verb + action


def _label(field: ObservationField) -> str:
    return field.label or field.name


def _meaning(field: ObservationField) -> str:
    name = f"{field.label} ({field.name})" if field.label else field.name
    return " ".join(f"- {name}: {field.description}".split()).rstrip(":")


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _as_rule(line: str, spec: EnvSpec) -> str:
    """Rewrite a sentence in the form that `parse_rules` reads, unless it is in that form."""

    def replace(pattern: str, replacement: str) -> None:
        nonlocal line
        line = re.sub(pattern, replacement, line, flags=re.IGNORECASE)

    line = checked_line(line.partition("#")[0].strip())
    line = line.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for field in sorted(spec.fields, key=lambda field: -len(field.label)):
        replace(rf"(?<!\w){re.escape(_label(field))} is\b", f"{field.name} is")
        unit = rf"(?: ?{re.escape(field.unit)})?" if field.unit else ""
        start, end = rf"\b({field.name}) is", rf"({_NUMBER}){unit}(?=[, ])"
        replace(rf"{start} between ({_NUMBER}){unit} and {end}", r"\1 > \2 and \1 < \3")
        for operator, words in _COMPARISONS.items():
            replace(rf"{start} {words} {end}", rf"\1 {operator} \2")
        replace(rf"{start} {end}", r"\1 == \2")
    action = r"(?:(?:go|choose|apply) )?(\S+)$"
    replace(rf"^(?:\d+[.)] )?(?:always|otherwise|else),? {action}", r"otherwise \1")
    replace(rf"^((?:\d+[.)] )?if .+?)(?:,? then|,) {action}", r"\1 then \2")
    return line
