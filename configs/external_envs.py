"""Settings of environments from other libraries, and of the user's own."""

import re

from pydantic import Field, JsonValue

from coachbox.configs.env_config import EnvConfig


class ExternalEnv(EnvConfig):
    """An environment by id: `LIBRARY:NAME`, a Gymnasium id alone, or `FILE.py:FACTORY`."""

    env_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    """Arguments for whatever makes the environment."""


def is_external(env_id: str) -> bool:
    """Whether an id has the form of one from outside coachbox."""
    return ":" in env_id or bool(re.search(r"-v\d+$", env_id))
