"""A trainer and an environment library, which coachbox finds through entry points."""
