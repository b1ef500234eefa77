"""Settings of distillation."""

from typing import Literal

from coachbox.configs.environments import EnvRunConfig


class DistillConfig(EnvRunConfig):
    """A run that turns a trained network into rules."""

    trainer: Literal["distill"] = "distill"
