"""JSON in which a repeated key is an error, and whose faults are told by line and cause."""

import json
import re
from collections.abc import Callable
from typing import Any

from coachbox.configs.errors import ConfigError
from coachbox.configs.loading.limits import is_too_deep, too_deep
from coachbox.configs.loading.reading import line_at

_SPACE = re.compile(r"\s*")


class _RepeatedKeyError(ValueError):
    pass


def json_decoder(number: Callable[[str], Any] = float) -> json.JSONDecoder:
    """A decoder for `value_at`. `number` reads each that is not whole, and `NaN`."""
    return json.JSONDecoder(
        object_pairs_hook=_without_repeats, parse_float=number, parse_constant=number
    )


def parse_json(text: str, source: str) -> Any:
    """The one value of a text, or None if it is blank."""
    if (start := _after_space(text, 0)) == len(text):
        return None
    value, end = value_at(text, start, source, json_decoder())
    if (rest := _after_space(text, end)) < len(text):
        raise _invalid(json.JSONDecodeError("more follows its end", text, rest), rest, source)
    return value


def value_at(text: str, start: int, source: str, decoder: json.JSONDecoder) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends."""

    def where(word: str = "line") -> str:
        return f"{source}, {word} {line_at(text, start)}"

    try:
        value, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise _invalid(error, start, source) from None
    except _RepeatedKeyError as error:
        raise ConfigError(f"{where('from line')}: {error!s:.60} is set twice. Keep one.") from None
    except RecursionError:
        raise too_deep(where()) from None
    except ValueError:
        raise ConfigError(f"{where('from line')}: has a number that is too long.") from None
    if is_too_deep(value):
        raise too_deep(where())
    return value, end


def _after_space(text: str, offset: int) -> int:
    space = _SPACE.match(text, offset)
    return space.end() if space else offset


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise _RepeatedKeyError(key)
        members[key] = value
    return members


def _invalid(error: json.JSONDecodeError, start: int, source: str) -> ConfigError:
    text, at = error.doc, error.pos
    # An unclosed line of JSONL is only noticed on the next.
    noticed_late = error.colno == 1 and text.count("\n", start, at) == 1 and text[at:][:1] == "{"
    if text.startswith(("#", "//", "/*"), at):
        cause = "it can't have comments. Delete this one"
    elif _is_trailing_comma(text, at):
        cause = "delete the comma before the closing bracket"
    elif text.startswith(("'", "“"), at):
        cause = "put straight double quotes around keys and texts"
    else:
        cause = error.msg.removesuffix(" at")
    line = error.lineno - noticed_late
    return ConfigError(f"{source}, line {line}: is not valid JSON: {cause}.")


def _is_trailing_comma(text: str, at: int) -> bool:
    """Python 3.13 points at the comma, and earlier versions at the bracket."""
    at_the_bracket = text.startswith(("]", "}"), at) and text[:at].rstrip().endswith(",")
    return at_the_bracket or re.match(r",\s*[]}]", text[at:]) is not None
