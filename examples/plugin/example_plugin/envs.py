"""An environment library: one function from an id and `env_kwargs` to an environment.

Checking a config imports this module, so the function imports what is slow.
"""

from coachbox.configs import ConfigError


def make(env_id: str, **kwargs):
    """`env_id: toy:NAME` calls this with `NAME`."""
    if env_id != "corridor":
        raise ConfigError(f"env_id: toy has no environment {env_id}. It has corridor.")
    from .corridor import Corridor

    return Corridor(**kwargs)
