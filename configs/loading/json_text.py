"""Reading JSON with `json`, refusing repeated keys and naming the line and cause of an error."""

import json
import re
from collections.abc import Callable
from typing import Any

from coachbox.configs.errors import ConfigError
from coachbox.configs.loading.reading import is_too_deep, line_at, too_deep


def json_decoder(number: Callable[[str], Any] = float) -> json.JSONDecoder:
    """A decoder for `value_at`. `number` converts `NaN` and every number that is not whole."""
    return json.JSONDecoder(
        object_pairs_hook=_without_repeats, parse_float=number, parse_constant=number
    )


def parse_json(text: str, source: str) -> Any:
    """Parse a text that holds one value. A blank text gives None."""
    if not text.strip():
        return None
    value, end = value_at(text, len(text) - len(text.lstrip()), source, json_decoder())
    if rest := text[end:].lstrip():
        at = len(text) - len(rest)
        raise _invalid(json.JSONDecodeError("more follows its end", text, at), at, source)
    return value


def value_at(text: str, start: int, source: str, decoder: json.JSONDecoder) -> tuple[Any, int]:
    """Parse the value that begins at `start`, and return it with the offset of its end."""

    def where(word: str = "line") -> str:
        return f"{source}, {word} {line_at(text, start)}"

    try:
        value, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise _invalid(error, start, source) from None
    except LookupError as error:
        raise ConfigError(f"{where('from line')}: {error!s:.60} is set twice. Keep one.") from None
    except RecursionError:
        raise too_deep(where()) from None
    except ValueError:
        raise ConfigError(f"{where('from line')}: has a number that is too long.") from None
    if is_too_deep(value):
        raise too_deep(where())
    return value, end


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise LookupError(key)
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
    """Python 3.13 points at a trailing comma, and earlier versions at the bracket after it."""
    at_the_bracket = text.startswith(("]", "}"), at) and text[:at].rstrip().endswith(",")
    return at_the_bracket or re.match(r",\s*[]}]", text[at:]) is not None
