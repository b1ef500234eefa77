"""Environments: in JAX for training, and on the host for scores, recordings and pictures."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from coachbox.configs.builtin_envs import (
    CartPole,
    ConnectFour,
    MemorySequence,
    NavigationMaze,
    NavigationWalls,
    Pistonball,
)
from coachbox.configs.duel.decks import Deck
from coachbox.configs.duel.settings import Duel
from coachbox.configs.env_config import EnvConfig
from coachbox.configs.external_envs import ExternalEnv
from coachbox.configs.ygopro import YGOPro
from coachbox.envs.errors import EnvError
from coachbox.envs.host_env import HostEnv, HostStep
from coachbox.envs.registry import create_env, create_host_env, create_vector_env, is_jax_env
from coachbox.envs.spec import Briefing, EnvSpec, ObservationField, Sight
from coachbox.envs.vector_env import VectorEnv
from coachbox.runlog.scene import Circle, Clip, Rectangle, Scene

if TYPE_CHECKING:
    from coachbox.envs.hosted import HostedEnv
    from coachbox.envs.jax_env import JaxEnv, Outcome

__all__ = [
    "Briefing",
    "CartPole",
    "Circle",
    "Clip",
    "ConnectFour",
    "Deck",
    "Duel",
    "EnvConfig",
    "EnvError",
    "EnvSpec",
    "ExternalEnv",
    "HostEnv",
    "HostStep",
    "HostedEnv",
    "JaxEnv",
    "MemorySequence",
    "NavigationMaze",
    "NavigationWalls",
    "ObservationField",
    "Outcome",
    "Pistonball",
    "Rectangle",
    "Scene",
    "Sight",
    "VectorEnv",
    "YGOPro",
    "create_env",
    "create_host_env",
    "create_vector_env",
    "is_jax_env",
]

_LATE = {"HostedEnv": "hosted", "JaxEnv": "jax_env", "Outcome": "jax_env"}


def __getattr__(name: str) -> Any:
    """What needs JAX comes only when asked for, since a worker process may do without."""
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_LATE[name]}:{name}")
