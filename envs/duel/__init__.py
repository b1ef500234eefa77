"""Yu-Gi-Oh! duels with a stated pool of cards. `aec.env` is the PettingZoo environment."""

from coachbox.envs.duel.engine import Engine
from coachbox.envs.duel.options import Decision, Kind, Option, Place, Zone, label

__all__ = ["Decision", "Engine", "Kind", "Option", "Place", "Zone", "label"]
