"""The search trainer's entry point."""

from coachbox.configs.plugins import late
from coachbox.configs.schemas.search import SearchConfig
from coachbox.trainers.registry import TrainerSpec

SPEC = TrainerSpec(
    schema=SearchConfig,
    factory=late("coachbox.trainers.search.trainer:SearchTrainer"),
    learns="texts",
    load_policy=late("coachbox.trainers.policies.teams.trainer:rules_from_checkpoint"),
    export=late("coachbox.trainers.policies.teams.export:export_team"),
)
