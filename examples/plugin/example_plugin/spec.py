"""What the trainer's entry point names. Every command imports this, so it imports nothing slow."""

from typing import ClassVar, Literal

from pydantic import PositiveFloat, PositiveInt

from coachbox.configs import EnvRunConfig
from coachbox.trainers import TrainerSpec, late


class HillClimbConfig(EnvRunConfig):
    """Hill climbing on the weights of a linear policy."""

    length_key: ClassVar[str] = "num_iterations"
    changeable: ClassVar[frozenset[str]] = EnvRunConfig.changeable | {"num_iterations", "noise"}

    trainer: Literal["hillclimb"] = "hillclimb"
    num_iterations: PositiveInt = 50
    """Changes to try."""
    noise: PositiveFloat = 0.5
    """The standard deviation of a change to a weight."""
    episodes: PositiveInt = 16
    """Episodes behind each comparison, and behind the score."""


HILL_CLIMB = TrainerSpec(
    schema=HillClimbConfig,
    factory=late("example_plugin.trainer:HillClimb"),
    load_policy=late("example_plugin.trainer:load_policy"),
)
