"""A run's log and its model calls."""
