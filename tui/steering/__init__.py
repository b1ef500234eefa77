"""Changing the settings of a run."""
