"""The process and threads that run a trainer, and the `RunContext` through which it reports."""

from coachbox.runlog.records.events import Summary, Usage
from coachbox.runlog.storage.spending import Budget, OverBudgetError
from coachbox.trainers.errors import StartError, TrainingError
from coachbox.trainers.host.api import open_run, train
from coachbox.trainers.host.context import RunContext
from coachbox.trainers.host.controls import RefusedError as RefusedError
from coachbox.trainers.host.controls import Stopped

__all__ = [
    "Budget",
    "OverBudgetError",
    "RunContext",
    "StartError",
    "Stopped",
    "Summary",
    "TrainingError",
    "Usage",
    "open_run",
    "train",
]
