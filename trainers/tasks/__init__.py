"""Data sets of queries, their split, and the metrics that score a response."""

from coachbox.configs.schemas.tasks import MetricConfig, TaskSettings
from coachbox.trainers.tasks.datasets.examples import Example
from coachbox.trainers.tasks.datasets.loading import dataset_path as dataset_path
from coachbox.trainers.tasks.datasets.loading import load_dataset
from coachbox.trainers.tasks.datasets.splits import Splits, load_splits
from coachbox.trainers.tasks.metrics.create import create_metric
from coachbox.trainers.tasks.metrics.scores import Metric, Score, UnscorableError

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
