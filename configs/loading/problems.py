"""Turning pydantic's errors into lines that name the place, the key and the nearest choice."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from coachbox.configs.loading.yaml_text import Keys
from coachbox.configs.schemas.base import SettingError, Settings
from coachbox.configs.suggestions import did_you_mean, one_of

MAX_PROBLEMS = 20
"""How many are reported at once. Suggesting a name for each of thousands would take minutes."""

_EXPECTATIONS = {
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "string_type": "text",
    "tuple_type": "a list, such as [64, 64]",
    "model_type": "a group of keys with values",
    "greater_than": "above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "below {lt:,}",
    "less_than_equal": "at most {le:g}",
}
_MAY_BE_SECRET = {"api_key", "api_key_env_var", "base_url"}


def describe_problems(error: ValidationError, locate: Callable[[Keys], str]) -> str:
    """One line for each problem. `locate` names the place where a key was set."""
    lines = []
    for details in error.errors()[:MAX_PROBLEMS]:
        keys = tuple(key for key in details["loc"] if isinstance(key, str))
        cause = details.get("ctx", {}).get("error")
        if isinstance(cause, SettingError):
            keys, problem = (*keys, cause.key) if cause.key else keys, cause.problem
        elif details["type"] == "extra_forbidden":
            problem = unknown_key(keys[-1], _keys_beside(error.title, keys))
        else:
            problem = _problem(details)
        lines.append(problem_line(locate(keys), keys, problem))
    if (more := error.error_count() - MAX_PROBLEMS) > 0:
        lines.append(f"{locate(())}: has {more:,} more problems.")
    return "\n".join(lines)


def problem_line(where: str, keys: Keys, problem: str) -> str:
    return f"{where}: {'.'.join(keys)} {problem}{'' if problem.endswith('?') else '.'}"


def unknown_key(key: object, known: Sequence[str]) -> str:
    """Say that a key is not a setting, and which one is nearest."""
    if key in known:  # Of some other environment.
        return "is not a setting of this env_id"
    return "is not a setting. " + did_you_mean(key, known, f"Choose from {', '.join(known)}")


def _problem(details: ErrorDetails) -> str:
    kind, given, context = details["type"], details["input"], details.get("ctx", {})
    if kind == "missing":
        return "is required"
    if kind == "literal_error" and (words := re.findall(r"'([^']*)'", context["expected"])):
        return one_of(given, words)
    if kind in _EXPECTATIONS:
        expected = "should be " + _EXPECTATIONS[kind].format(**context)
    else:
        expected = str(context.get("error") or details["msg"].replace("Input should", "should"))
    if _MAY_BE_SECRET & set(details["loc"]) or re.search("api_key|://", repr(given)):
        return expected
    return f"{expected}, not {_shown(given)}"


def _shown(value: Any) -> str:
    if value is None:
        return "empty"
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) <= 40 else text[:37] + "..."


def _keys_beside(schema_name: str, keys: Keys) -> list[str]:
    """The valid keys beside an unknown one. The schema is found by name, all that an error has."""
    schema: Any = next((s for s in _schemas(Settings) if s.__name__ == schema_name), Settings)
    for key in keys[:-1]:
        field = schema.model_fields.get(key)
        schema = field.annotation if field else Settings
        while arguments := get_args(schema):  # The group may be optional, or annotated.
            schema = arguments[0]
    groups = [
        f"{key}.{inner}"
        for key, field in schema.model_fields.items()
        for inner in getattr(field.annotation, "model_fields", ())
    ]
    return [*schema.known_keys({}), *groups]


def _schemas(base: type[Settings]) -> Iterator[type[Settings]]:
    for schema in base.__subclasses__():
        yield schema
        yield from _schemas(schema)
