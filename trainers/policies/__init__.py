"""What any player is, however it was made, and how it is measured."""

from coachbox.trainers.evaluation.episode_stats import Evaluation, evaluate
from coachbox.trainers.evaluation.episode_stats import Tally as Tally
from coachbox.trainers.evaluation.episodes import Episode, play_episodes, replay
from coachbox.trainers.evaluation.recordings import from_record
from coachbox.trainers.policies.loading import load_policy
from coachbox.trainers.policies.policy import Policy, PolicySource, Turn

__all__ = [
    "Episode",
    "Evaluation",
    "Policy",
    "PolicySource",
    "Turn",
    "evaluate",
    "from_record",
    "load_policy",
    "play_episodes",
    "replay",
]
