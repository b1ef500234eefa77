"""Prompt evolution: a population of prompts, an actor and a critic, and a person or a metric."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from coachbox.configs.evolution import ActorCriticParams, EvolutionaryParams, RewardWeights
from coachbox.configs.evolution import EvolutionConfig as TrainingConfig
from coachbox.trainers.evolution.actor import Actor, Lesson, RandomActor
from coachbox.trainers.evolution.backends import (
    ClientBackend,
    LLMBackend,
    LLMResponse,
    LocalLLMBackend,
    MockLLM,
    OpenAIBackend,
)
from coachbox.trainers.evolution.candidates import (
    Candidate,
    generate_candidates,
    generate_candidates_parallel,
)
from coachbox.trainers.evolution.collector import HumanFeedbackCollector
from coachbox.trainers.evolution.critic import Case, Critic, Estimate, MockCritic, Observation
from coachbox.trainers.evolution.feedback import FeedbackAggregator, FeedbackResult, HumanFeedback
from coachbox.trainers.evolution.flow import HybridOptimizationFlow
from coachbox.trainers.evolution.form import create_feedback_interface
from coachbox.trainers.evolution.genome import PromptGenome, crossover_genomes, mutate_genome
from coachbox.trainers.evolution.gpro import GPROOptimizer, GPROTransition
from coachbox.trainers.evolution.guidance import Failure, guided_mutation
from coachbox.trainers.evolution.loop import Presentation, StepResult, TrainingLoop
from coachbox.trainers.evolution.metrics import FrameworkMetrics, MetricsCollector
from coachbox.trainers.evolution.parallel import map_parallel, run_parallel, score_batch_parallel
from coachbox.trainers.evolution.population import Individual, Population
from coachbox.trainers.evolution.prompt import Prompt, PromptHistory, RefinementLoop
from coachbox.trainers.evolution.refinement_env import Policy, PromptRefinementEnv, RefinementStep
from coachbox.trainers.evolution.rewards import HybridReward, ScalarReward

if TYPE_CHECKING:
    from coachbox.trainers.evolution.learned_actor import LearnedActor
    from coachbox.trainers.evolution.learned_critic import LearnedCritic

__all__ = [
    "Actor",
    "ActorCriticParams",
    "Candidate",
    "Case",
    "ClientBackend",
    "Critic",
    "Estimate",
    "EvolutionaryParams",
    "Failure",
    "FeedbackAggregator",
    "FeedbackResult",
    "FrameworkMetrics",
    "GPROOptimizer",
    "GPROTransition",
    "HumanFeedback",
    "HumanFeedbackCollector",
    "HybridOptimizationFlow",
    "HybridReward",
    "Individual",
    "LLMBackend",
    "LLMResponse",
    "LearnedActor",
    "LearnedCritic",
    "Lesson",
    "LocalLLMBackend",
    "MetricsCollector",
    "MockCritic",
    "MockLLM",
    "Observation",
    "OpenAIBackend",
    "Policy",
    "Population",
    "Presentation",
    "Prompt",
    "PromptGenome",
    "PromptHistory",
    "PromptRefinementEnv",
    "RandomActor",
    "RefinementLoop",
    "RefinementStep",
    "RewardWeights",
    "ScalarReward",
    "StepResult",
    "TrainingConfig",
    "TrainingLoop",
    "create_feedback_interface",
    "crossover_genomes",
    "generate_candidates",
    "generate_candidates_parallel",
    "guided_mutation",
    "map_parallel",
    "mutate_genome",
    "run_parallel",
    "score_batch_parallel",
]

_LATE = {"LearnedActor": "learned_actor", "LearnedCritic": "learned_critic"}


def __getattr__(name: str) -> Any:
    """What needs JAX comes only when asked for, so that reading a champion takes none."""
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_LATE[name]}:{name}")
