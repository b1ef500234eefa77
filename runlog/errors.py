"""Errors whose messages are written for the user."""


class ExplainedError(Exception):
    """Its message says what went wrong and what to do, and is shown as it is."""


class RunError(ExplainedError):
    """A run can't be found, read or used as asked."""
