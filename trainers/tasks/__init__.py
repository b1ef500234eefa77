"""Data sets of queries, their split, and the metrics that score a response."""

from coachbox.configs.tasks import MetricConfig, TaskSettings
from coachbox.trainers.tasks.datasets import dataset_path as dataset_path
from coachbox.trainers.tasks.datasets import load_dataset
from coachbox.trainers.tasks.examples import Example
from coachbox.trainers.tasks.metrics import create_metric
from coachbox.trainers.tasks.scores import Metric, Score, UnscorableError
from coachbox.trainers.tasks.splits import Splits, load_splits

__all__ = [
    "Example",
    "Metric",
    "MetricConfig",
    "Score",
    "Splits",
    "TaskSettings",
    "UnscorableError",
    "create_metric",
    "load_dataset",
    "load_splits",
]
