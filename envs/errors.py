"""How an environment fails."""

from coachbox.runlog.errors import ExplainedError


class EnvError(ExplainedError):
    """An environment raised, died or hung. The message names it and the cause."""
