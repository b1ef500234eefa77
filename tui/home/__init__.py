"""The list of runs, and the launcher."""
