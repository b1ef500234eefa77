"""Settings of distillation."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from coachbox.configs.code import absolute_path, checked_reference
from coachbox.configs.schemas.base import Changeable, Count, Integer
from coachbox.configs.schemas.search import RoundsConfig

HOST_SIZES = {
    "num_iterations": 6,
    "candidates": 72,
    "screen_episodes": 3,
    "finalists": 8,
    "gate_episodes": 128,
    "tune_steps": 300_000,
    "max_env_steps": 2_500_000,
}
"""The smaller defaults of `coachbox distill` for environments that are not in JAX, and so slow."""


class DistillConfig(RoundsConfig):
    """A run that turns a trained network into rules."""

    most_useful = ("num_iterations", "max_rules", "condition_cost")

    trainer: Literal["distill"] = "distill"
    teacher: Annotated[str, Field(min_length=1), AfterValidator(absolute_path)]
    """The PPO run or checkpoint to distil. `coachbox distill` sets it."""
    teacher_code: tuple[Annotated[str, AfterValidator(checked_reference)], ...] = ()
    """The user's modules in the teacher's network. `coachbox distill` sets it."""
    num_iterations: Changeable[Count] = 12
    patience: Changeable[Count | None] = 4
    screen_episodes: Changeable[Count] = 4
    finalists: Changeable[Count] = (
        40  # Many, since a few episodes favour rules that are fast but risky.
    )
    gate_episodes: Changeable[Annotated[Integer, Field(ge=32)]] = 1024
    lesson_episodes: Changeable[Count] = 8
    """Episodes that the teacher plays in a round. It also labels as many that the rules play."""

    @property
    def needs_trust(self) -> tuple[str, ...]:
        return (*super().needs_trust, *self.teacher_code)
