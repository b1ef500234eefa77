"""This package's public names that are defined in other packages."""

from coachbox.configs.schemas.tasks import MetricConfig, TaskSettings
