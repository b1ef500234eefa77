"""Settings of the searches over rules."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from coachbox.configs.schemas.base import Changeable, Count, Fraction, InPlace, Integer, Whole
from coachbox.configs.schemas.envs.lookup import EnvRunConfig


class RoundsConfig(EnvRunConfig):
    """What the search and distillation share. A step is one round of candidate rule lists."""

    most_useful = ("num_iterations", "candidates", "max_rules")
    length_key = "num_iterations"

    num_iterations: Changeable[Count] = 30
    """The most rounds in the whole run."""
    patience: Changeable[Count | None] = 8
    """The run ends after so many rounds without a gain. With null it never ends early."""
    max_env_steps: Changeable[Count | None] = None
    """No round starts once the rules have played so many steps of the environment."""
    candidates: Changeable[Count] = 256
    """Lists of rules tried in a round."""
    screen_episodes: Changeable[Count] = 2
    """Episodes that each candidate plays, to pick the finalists."""
    finalists: Changeable[Count] = 8
    """How many candidates then play many more episodes."""
    gate_episodes: Changeable[Annotated[Integer, Field(ge=32)]] = 512
    """Episodes that test a round's winner against the current rules. A doubtful gain plays
    twice as many more."""
    tune_steps: Changeable[Whole] = 400_000
    """The most steps of the environment for tuning the numbers of a round's winner."""
    condition_cost: Changeable[Fraction] = 0.002
    """The share of the total gain that each mention of a field must earn to stay. Raise it for
    shorter rules."""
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
