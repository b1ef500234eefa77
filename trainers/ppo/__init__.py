"""PPO in JAX, as pure functions that the trainer is made of and that your own loop can use."""

from coachbox.configs.agents import (
    AgentConfig,
    Conv,
    RNNAgent,
    duel_agent,
    large_cnn_agent,
    mlp_agent,
    simple_cnn_agent,
)
from coachbox.configs.ppo import PPOConfig as TrainingConfig
from coachbox.envs import MemorySequence, NavigationWalls, create_env, create_vector_env
from coachbox.trainers.devices import start_jax
from coachbox.trainers.ppo.agent import Agent
from coachbox.trainers.ppo.batches import Batch
from coachbox.trainers.ppo.checkpoints import load_checkpoint, save_checkpoint
from coachbox.trainers.ppo.evaluation import evaluate_policy
from coachbox.trainers.ppo.experience import Experience, ExperienceBuffer, Transition
from coachbox.trainers.ppo.first_state import create_state
from coachbox.trainers.ppo.loops import learning_rate_at
from coachbox.trainers.ppo.loss import compute_ppo_loss, predict_batch
from coachbox.trainers.ppo.rollouts import rollout
from coachbox.trainers.ppo.service import TrainingService
from coachbox.trainers.ppo.state import TrainState
from coachbox.trainers.ppo.update import update_policy

Args = TrainingConfig
MettaAgent = AgentConfig

__all__ = [
    "Agent",
    "AgentConfig",
    "Args",
    "Batch",
    "Conv",
    "Experience",
    "ExperienceBuffer",
    "MemorySequence",
    "MettaAgent",
    "NavigationWalls",
    "RNNAgent",
    "TrainState",
    "TrainingConfig",
    "TrainingService",
    "Transition",
    "compute_ppo_loss",
    "create_env",
    "create_state",
    "create_vector_env",
    "duel_agent",
    "evaluate_policy",
    "large_cnn_agent",
    "learning_rate_at",
    "load_checkpoint",
    "mlp_agent",
    "predict_batch",
    "rollout",
    "save_checkpoint",
    "simple_cnn_agent",
    "start_jax",
    "update_policy",
]
