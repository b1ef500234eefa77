"""The settings in which stored configs differ."""

from collections.abc import Mapping, Sequence
from typing import Any


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten nested settings to the dotted keys that `--set` takes."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def differences(configs: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """For each key that differs among the configs, every config's value, or None if it has none."""
    flats = [flattened(config) for config in configs]
    keys = dict.fromkeys(key for flat in flats for key in flat)
    columns = {key: [flat.get(key) for flat in flats] for key in keys}
    return {key: row for key, row in columns.items() if any(one != row[0] for one in row)}
