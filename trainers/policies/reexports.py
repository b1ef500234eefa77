"""This package's public names that are defined in other packages."""

from coachbox.trainers.evaluation.episode_stats import Evaluation, evaluate
from coachbox.trainers.evaluation.episodes import Episode, play_episodes, replay
from coachbox.trainers.evaluation.recordings import from_record
