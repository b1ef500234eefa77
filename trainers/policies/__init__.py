"""What any player is, however it was made, and how it is measured."""

from coachbox.trainers.policies.episodes import Episode, play_episodes
from coachbox.trainers.policies.evaluation import Evaluation, Tally, evaluate
from coachbox.trainers.policies.loading import load_policy
from coachbox.trainers.policies.policy import Policy, PolicySource, Turn

__all__ = [
    "Episode",
    "Evaluation",
    "Policy",
    "PolicySource",
    "Tally",
    "Turn",
    "evaluate",
    "load_policy",
    "play_episodes",
]
