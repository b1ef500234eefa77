"""Settings of distillation."""

from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field

from coachbox.configs.code import absolute_path, checked_reference
from coachbox.configs.schemas.base import Count, Fraction, Integer
from coachbox.configs.schemas.search import RoundsConfig

HOST_SIZES = {
    "num_iterations": 8,
    "candidates": 64,
    "screen_episodes": 2,
    "finalists": 8,
    "gate_episodes": 48,
}
"""What `coachbox distill` starts from where episodes are dear, as the environment is not JAX."""


class DistillConfig(RoundsConfig):
    """A run that turns a trained network into rules."""

    changeable: ClassVar[frozenset[str]] = RoundsConfig.changeable | {
        "condition_cost",
        "lesson_episodes",
    }
    most_useful: ClassVar[tuple[str, ...]] = ("num_iterations", "max_rules", "condition_cost")

    trainer: Literal["distill"] = "distill"
    teacher: Annotated[str, Field(min_length=1), AfterValidator(absolute_path)]
    """A PPO run's folder, or a checkpoint file. The run keeps a copy of the network."""
    teacher_code: tuple[Annotated[str, AfterValidator(checked_reference)], ...] = ()
    """The user's Python code that the teacher's network is made of. `distill` fills it in."""
    num_iterations: Count = 12
    """Rounds in the whole run."""
    screen_episodes: Count = 4
    """Episodes of each candidate, by which the few that get a closer look are picked."""
    finalists: Count = 40
    """How many get that closer look. A few episodes flatter rules that are fast but reckless."""
    gate_episodes: Annotated[Integer, Field(ge=32)] = 1024
    """Fresh starts on which the best of a round meets the rules in force, in whole batches."""
    lesson_episodes: Count = 8
    """Episodes in a round that the teacher plays, and as many in which it watches the rules."""
    condition_cost: Fraction = 0.001
    """What each condition must earn to stay, as a share of the gain over doing nothing."""

    @property
    def needs_trust(self) -> tuple[str, ...]:
        return (*super().needs_trust, *self.teacher_code)
