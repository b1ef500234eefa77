"""Prompt evolution: a population of prompts, an actor and a critic, and a person or a metric."""

from coachbox.configs.evolution import ActorCriticParams, EvolutionaryParams, RewardWeights
from coachbox.configs.evolution import EvolutionConfig as TrainingConfig
from coachbox.trainers.evolution.actor import Actor, RandomActor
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
from coachbox.trainers.evolution.critic import Critic, MockCritic
from coachbox.trainers.evolution.feedback import FeedbackAggregator, FeedbackResult, HumanFeedback
from coachbox.trainers.evolution.flow import HybridOptimizationFlow
from coachbox.trainers.evolution.form import create_feedback_interface
from coachbox.trainers.evolution.genome import PromptGenome, crossover_genomes, mutate_genome
from coachbox.trainers.evolution.gpro import GPROOptimizer, GPROTransition
from coachbox.trainers.evolution.guidance import guided_mutation
from coachbox.trainers.evolution.learned_actor import LearnedActor
from coachbox.trainers.evolution.learned_critic import LearnedCritic
from coachbox.trainers.evolution.loop import Presentation, StepResult, TrainingLoop
from coachbox.trainers.evolution.metrics import FrameworkMetrics, MetricsCollector
from coachbox.trainers.evolution.parallel import map_parallel, run_parallel, score_batch_parallel
from coachbox.trainers.evolution.population import Individual, Population
from coachbox.trainers.evolution.prompt import Prompt, PromptHistory, RefinementLoop
from coachbox.trainers.evolution.refinement_env import Policy, PromptRefinementEnv
from coachbox.trainers.evolution.rewards import HybridReward, ScalarReward

__all__ = [
    "Actor",
    "ActorCriticParams",
    "Candidate",
    "ClientBackend",
    "Critic",
    "EvolutionaryParams",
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
    "LocalLLMBackend",
    "MetricsCollector",
    "MockCritic",
    "MockLLM",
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
