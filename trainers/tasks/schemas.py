"""Building the JSON schema that a model's reply must fit."""

from typing import Any

Schema = dict[str, Any]


def object_of(**properties: Schema) -> Schema:
    """An object with exactly these keys, as servers' strict modes demand."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def choice_of(*names: str) -> Schema:
    """One of these words."""
    return {"type": "string", "enum": list(names)}
