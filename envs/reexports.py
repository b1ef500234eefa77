"""This package's public names that are defined in other packages."""

from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.builtin import (
    CartPole,
    ConnectFour,
    MemorySequence,
    NavigationMaze,
    NavigationWalls,
    Pistonball,
)
from coachbox.configs.schemas.envs.duel import Duel
from coachbox.configs.schemas.envs.external import ExternalEnv
from coachbox.configs.schemas.envs.ygopro import YGOPro
from coachbox.envs.duel.cards.decks import Deck
from coachbox.runlog.records.scene import Circle, Clip, Rectangle, Scene

__all__ = [
    "CartPole",
    "Circle",
    "Clip",
    "ConnectFour",
    "Deck",
    "Duel",
    "EnvConfig",
    "ExternalEnv",
    "MemorySequence",
    "NavigationMaze",
    "NavigationWalls",
    "Pistonball",
    "Rectangle",
    "Scene",
    "YGOPro",
]
