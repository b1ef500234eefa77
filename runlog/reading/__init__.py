"""From a run's events to a view of it."""
