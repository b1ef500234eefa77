"""The PPO trainer's entry point."""

from coachbox.configs import PPOConfig
from coachbox.configs.plugins import late
from coachbox.trainers.registry import TrainerSpec

SPEC = TrainerSpec(
    schema=PPOConfig,
    factory=late("coachbox.trainers.ppo.trainer:PPOTrainer"),
    load_policy=late("coachbox.trainers.ppo.checkpoints:policy_from_checkpoint"),
    input_files=late("coachbox.trainers.ppo.input_files:input_files"),
    follow=late("coachbox.trainers.ppo.distributed.cluster:follow"),
)
