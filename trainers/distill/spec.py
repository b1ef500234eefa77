"""The distillation trainer's entry point."""

from coachbox.configs.plugins import late
from coachbox.configs.schemas.distill import DistillConfig
from coachbox.trainers.registry import TrainerSpec

SPEC = TrainerSpec(
    schema=DistillConfig,
    factory=late("coachbox.trainers.distill.trainer:DistillTrainer"),
    learns="texts",
    load_policy=late("coachbox.trainers.policies.teams.trainer:rules_from_checkpoint"),
    export=late("coachbox.trainers.policies.teams.export:export_team"),
)
