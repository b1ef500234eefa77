"""Settings of the searches over rules."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from coachbox.configs.schemas.base import Changeable, Count, InPlace, Integer
from coachbox.configs.schemas.envs.lookup import EnvRunConfig


class RoundsConfig(EnvRunConfig):
    """What the search and distillation share. A step is one round of candidate rule lists."""

    most_useful = ("num_iterations", "candidates", "max_rules")
    length_key = "num_iterations"

    num_iterations: Changeable[Count] = 30
    """Rounds in the whole run."""
    candidates: Changeable[Count] = 256
    """Lists of rules tried in a round."""
    screen_episodes: Changeable[Count] = 2
    """Episodes that each candidate plays, to pick the finalists."""
    finalists: Changeable[Count] = 8
    """How many candidates then play many more episodes."""
    gate_episodes: Changeable[Annotated[Integer, Field(ge=32)]] = 512
    """Episodes that test a round's winner against the current rules, rounded up to whole
    batches."""
    max_rules: Changeable[Annotated[Integer, Field(ge=2, le=12)]] = 6
    """The longest list of rules, counting `otherwise`."""
    eval_interval: InPlace[Count] = 10
    """Rounds between evaluations."""
    eval_episodes: InPlace[Count] = 16
    """Episodes in each evaluation."""
    score_episodes: Changeable[Count] = 32
    """Episodes for the final and the baseline score."""


class SearchConfig(RoundsConfig):
    """A run whose candidates are random mutations."""

    trainer: Literal["search"] = "search"

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        self.require_state_fields("rules are written over named fields, not pixels")
        return self
