"""GPRO, Generalized Policy Optimization: one update of both the actor and the critic."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from coachbox.trainers.evolution.actor_critic.actor import Actor, ActorStep
from coachbox.trainers.evolution.actor_critic.candidates import Candidate
from coachbox.trainers.evolution.actor_critic.critic import Critic, Observation


@dataclass
class GPROTransition:
    """The outcome of one query. One from screening children holds only observations."""

    observations: list[Observation] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)
    """The actor's, when it chose."""
    rewards: list[float] = field(default_factory=list)
    """For a candidate that nobody judged, the critic's score stands in for feedback."""


@dataclass(frozen=True)
class GPROOptimizer:
    """Fits the critic to the ratings, and moves the actor by a clipped policy gradient.

    Advantages are normalised within each query's group of candidates.
    """

    clip: float = 0.2
    epochs: int = 2
    learning_rate: float = 0.03
    curiosity: float = 4.0
    """Reward for each unit of a candidate's uncertainty. Without it, the actor would learn to show
    only what is already known to please, from which no one learns."""

    def update(self, batch: Sequence[GPROTransition], actor: Actor, critic: Critic) -> None:
        critic.learn([observation for one in batch for observation in one.observations])
        choices = [self._choice(one) for one in batch if len(one.candidates) > 1]
        actor.improve(choices, self.clip, self.epochs, self.learning_rate)

    def _choice(self, transition: GPROTransition) -> ActorStep:
        bonus = [self.curiosity * candidate.uncertainty for candidate in transition.candidates]
        rewards = np.add(transition.rewards, bonus)
        advantages = (rewards - rewards.mean()) / (rewards.std() + 1e-3)
        return ActorStep(transition.candidates, transition.probabilities, advantages.tolist())
