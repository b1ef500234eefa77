"""Sums of terms, such as `angle + 0.5 * spin * cos - change(x) + 2`, and their written form."""

import re
from typing import NamedTuple

MAX_FACTORS = 3

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:\d[\d_]*\.?\d*|\.\d+)(?:e[-+]?\d+)?|(?:nan|inf|infinity)\b)"
    r"|change ?\( ?(?P<change>\w+) ?\)|(?P<name>\w+)|(?P<sign>\*\*|\S))"
)
_WORDS = {"plus": "+", "minus": "-", "times": "*", "**": "^"}


class RuleError(ValueError):
    """A rule is invalid. The message names the rule and its fault."""


class Term(NamedTuple):
    """A number times some factors, each of which is a field or a `change_of` one."""

    weight: float
    factors: tuple[str, ...] = ()


Sum = tuple[Term, ...]


def change_of(field: str) -> str:
    """The factor for a field's change since the last step. It is 0 at an episode's first."""
    return f"change({field})"


def field_of(factor: str) -> str:
    return factor.removeprefix("change(").removesuffix(")")


def constant(value: float) -> Sum:
    return (Term(float(value)),)


def is_constant(terms: Sum) -> bool:
    return not any(term.factors for term in terms)


def number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def sum_text(terms: Sum) -> str:
    """The form that `parse_sum` reads."""
    text = ""
    for weight, factors in terms:
        number = [] if factors and abs(weight) == 1 else [number_text(abs(weight))]
        sign = (" - " if weight < 0 else " + ") if text else "-" if weight < 0 else ""
        text += sign + " * ".join([*number, *factors])
    return text


def parse_sum(text: str) -> Sum:
    """Read a sum. The operators may be words, and `x^2` stands for `x * x`."""
    terms: list[Term] = []
    sign, operator, has_base = 1, "+", False
    for token in _TOKEN.finditer(text.lower()):
        kind, word = token.lastgroup, token[0].strip()
        if not operator:
            operator = _WORDS.get(word, word)
            if operator not in ("+", "-", "*", "^"):
                break
            sign = -1 if operator == "-" else 1
        elif word in ("+", "-"):
            sign *= -1 if word == "-" else 1
        elif operator == "^":
            if word not in ("2", "3") or sign < 0 or not has_base:
                break
            weight, factors = terms.pop()
            terms.append(Term(weight, factors + factors[-1:] * (int(word) - 1)))
            operator, has_base = "", False
        elif kind == "sign":
            break
        else:
            weight, factors = terms.pop() if operator == "*" else Term(1.0)
            if kind == "number":
                weight *= float(word.replace("_", ""))
            else:
                factors += (change_of(token["change"]) if kind == "change" else word,)
            terms.append(Term(sign * weight, factors))
            operator, has_base = "", kind != "number"
    else:
        if not operator:
            return tuple(terms)
    raise RuleError(
        f"`{text.strip()}` should be a sum of numbers times fields, as in `x - 0.5 * y * change(x) "
        "+ 1`. It can't have brackets, divisions or other functions"
    )
