"""Writing rules as plain English, and reading that English back as rules."""

import re
from collections.abc import Iterator, Sequence

from coachbox.envs import EnvSpec, ObservationField
from coachbox.envs.core.words import LANDMARKS
from coachbox.trainers.policies.rules.language import (
    Action,
    Condition,
    Rule,
    RuleError,
    Rules,
    briefing_of,
    checked_line,
    factors_of,
    parse_rules,
)
from coachbox.trainers.policies.rules.sums import Sum, field_of, number_text

_COMPARISONS = {"<": "below", ">": "above", "<=": "at most", ">=": "at least"}
_DIRECTIONS = ("up", "down", "left", "right", "forward", "back", "north", "south", "east", "west")
_VERBS = ("stay", "wait", "pass", "coast", "hold")
_OWN_WORDS = ("is", "above", "below", "between")
_GLOSSARY = "What the words mean:"
_OPENING = re.compile(r"Go by .+ alone\. In each \w+, follow the first line that applies\.")
_NUMBER = r"[-+]?[\d.]+(?:e[-+]?\d+)?"
_SENTENCE = re.compile(
    r"(?:\d+[.)] )?(?:if (.+?)(?:,? then|,)|always,?|otherwise,?|else,?) (.+?)\.?", re.IGNORECASE
)

_Fields = dict[str, ObservationField]


def as_english(rules: Rules, spec: EnvSpec) -> str:
    """Write an opening that names the fields used, a numbered line a rule, and a glossary."""
    fields = {field.name: field for field in spec.fields}
    used = [fields[name] for name in dict.fromkeys(map(field_of, factors_of(rules)))]
    briefing = briefing_of(spec)
    controls = [*briefing.controls]
    if not used:
        return f"Always {_doing(rules[0].action, fields, controls)}."
    opening = (
        f"Go by {_listed([*map(_label, used)])} alone. "
        f"In each {briefing.step_name}, follow the first line that applies."
    )
    lines = [f"{n}. {_sentence(rule, fields, controls)}" for n, rule in enumerate(rules, start=1)]
    if len(rules) == 1:
        lines = [lines[0].replace("Otherwise,", "Always", 1)]
    parts = [opening, "\n".join(lines)]
    if meanings := [_meaning(field) for field in used if field.description or field.label]:
        parts.append("\n".join([_GLOSSARY, *meanings]))
    return "\n\n".join(parts)


def is_english(text: str) -> bool:
    """Whether a text opens as those of `as_english` do."""
    text = " ".join(text.split())
    return bool(_OPENING.match(text) or re.fullmatch(r"Always (\S+( \S+)?|set .+ to \S+)\.", text))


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


def _sentence(rule: Rule, fields: _Fields, controls: Sequence[str]) -> str:
    doing = _doing(rule.action, fields, controls)
    if not rule.when:
        return f"Otherwise, {doing}."
    return f"If {' and '.join(_clauses(rule.when, fields))}, {doing}."


def _clauses(when: Sequence[Condition], fields: _Fields) -> Iterator[str]:
    rest = list(when)
    while rest:
        left, operator, right = first = rest.pop(0)
        test = f"{_COMPARISONS.get(operator, '')} {_in_words(right, fields)}".strip()
        has_end = rest and rest[0].threshold and rest[0][:2] == (left, "<")
        if first.threshold and operator == ">" and has_end:
            test = f"between {_in_words(right, fields)} and {_in_words(rest.pop(0).right, fields)}"
        unit = fields[first.threshold[0]].unit if first.threshold else ""
        yield f"{_in_words(left, fields)} is {test} {unit}".strip()


def _in_words(terms: Sum, fields: _Fields) -> str:
    text = ""
    for weight, factors in terms:
        number = abs(weight) if text else weight
        words = [] if factors and number == 1 else [number_text(number)]
        for factor in factors:
            label = _label(fields[field_of(factor)])
            words.append(label if factor in fields else f"the change in {label}")
        joint = "" if not text else " minus " if weight < 0 else " plus "
        text += joint + " times ".join(words)
    return text


def _doing(action: Action, fields: _Fields, controls: Sequence[str]) -> str:
    if isinstance(action, str):
        return ("go " if action in _DIRECTIONS else "" if action in _VERBS else "choose ") + action
    values = [_in_words(terms, fields) for terms in action]
    if len(values) == 1:
        return f"apply {'1 times ' if values[0] in LANDMARKS else ''}{values[0]}"
    return "set " + "; ".join(map(" to ".join, zip(controls, values, strict=True)))


def _label(field: ObservationField) -> str:
    return field.label or f"{'the field ' if field.name in _OWN_WORDS else ''}{field.name}"


def _meaning(field: ObservationField) -> str:
    name = f"{field.label} ({field.name})" if field.label else field.name
    return " ".join(f"- {name}: {field.description}".split()).rstrip(":")


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _as_rule(line: str, spec: EnvSpec) -> str:
    """Rewrite a sentence in the form that `parse_rules` reads, unless it is in that form."""
    line = checked_line(line.partition("#")[0].strip()).lower()
    line = line.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    # A name is put back in capitals, so that none is taken for a word of the sentence.
    if names := {_label(f).lower(): f.name.upper() for f in spec.fields if _label(f) != f.name}:
        labels = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        line = re.sub(rf"(?<!\w)(?:{labels})(?!\w)", lambda label: names[label[0]], line)
    if not (match := _SENTENCE.fullmatch(re.sub(r"\bthe change in (\w+)", r"change(\1)", line))):
        return line.lower()
    when, action = match[1], _as_action(match[2].lower(), [*briefing_of(spec).controls])
    if not when:
        return f"otherwise {action}"
    if re.search("[<>=]", when) and any(field.name == "is" for field in spec.fields):
        return f"if {when.lower()} then {action}"
    for unit in {field.unit.lower() for field in spec.fields if field.unit}:
        when = re.sub(rf"(?<=\d) ?{re.escape(unit)}(?= and |$)", "", when)
    when = re.sub(rf"\b(\w+) is between ({_NUMBER}) and ", r"\1 > \2 and \1 < ", when)
    for operator, words in _COMPARISONS.items():
        when = when.replace(f" is {words} ", f" {operator} ")
    return f"if {when.replace(' is ', ' == ').lower()} then {action}"


def _as_action(text: str, controls: Sequence[str]) -> str:
    if not text.startswith("set "):
        return re.sub(r"^(go|choose|apply) ", "", text)
    parts = re.split(r"[;,]? and |[;,] ", text.removeprefix("set "))
    values = dict(part.removeprefix("set ").partition(" to ")[::2] for part in parts)
    if len(parts) != len(controls) or values.keys() != set(controls):
        raise RuleError(f"`{text:.200}` should set each of these once: {', '.join(controls)}")
    return ", ".join(values[name] for name in controls)
