"""Yu-Gi-Oh! duels with a stated pool of cards. `env` is the PettingZoo environment."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from coachbox.envs.duel.engine import Engine
from coachbox.envs.duel.options import Decision, Kind, Option, Place, Zone, label

if TYPE_CHECKING:
    from coachbox.envs.duel.aec import env

__all__ = ["Decision", "Engine", "Kind", "Option", "Place", "Zone", "env", "label"]

_LATE = {"env": "aec"}


def __getattr__(name: str) -> Any:
    """PettingZoo comes only when asked for, since training does without it."""
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_LATE[name]}:{name}")
