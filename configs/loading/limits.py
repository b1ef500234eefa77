"""How much a config may hold, and how deep any file's values may lie."""

from typing import Any

from coachbox.configs.errors import ConfigError

MAX_VALUES = 100_000
MAX_DEPTH = 64


def too_deep(where: str) -> ConfigError:
    return ConfigError(f"{where}: is nested too deeply. The limit is {MAX_DEPTH} levels.")


def too_many_values(where: str) -> ConfigError:
    return ConfigError(f"{where}: holds more than {MAX_VALUES:,} values.")


def is_too_deep(value: Any) -> bool:
    """Whether lists and groups lie inside one another beyond the limit, or without end."""
    level = [value] if isinstance(value, dict | list | tuple) else []
    for _ in range(MAX_DEPTH):
        if not level:
            break
        # By identity, since one list may stand in many places.
        inner = {
            id(child): child
            for one in level
            for child in (one.values() if isinstance(one, dict) else one)
            if isinstance(child, (dict, list, tuple))
        }
        level = list(inner.values())
    return bool(level)
