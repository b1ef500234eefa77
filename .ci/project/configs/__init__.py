"""A user's own package, named like one of coachbox's folders."""

LENGTH = 5
