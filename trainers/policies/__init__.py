"""What any player is, however it was made, and how it is measured."""

from coachbox.trainers.policies.episodes import Episode, play_episodes, replay
from coachbox.trainers.policies.evaluation import Evaluation, evaluate
from coachbox.trainers.policies.evaluation import Tally as Tally
from coachbox.trainers.policies.loading import load_policy
from coachbox.trainers.policies.policy import Policy, PolicySource, Turn
from coachbox.trainers.policies.recordings import from_record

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
