"""This package's public names that are defined in other packages."""

from coachbox.configs.schemas.evolution import ActorCriticParams, EvolutionaryParams, RewardWeights
from coachbox.configs.schemas.evolution import EvolutionConfig as TrainingConfig
