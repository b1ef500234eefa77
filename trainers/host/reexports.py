"""This package's public names that are defined in other packages."""

from coachbox.runlog.records.events import Summary, Usage
from coachbox.runlog.storage.spending import Budget, OverBudgetError
from coachbox.trainers.errors import StartError, TrainingError
