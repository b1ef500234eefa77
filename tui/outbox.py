"""The outbox, which the browser's page shares."""

from coachbox.runlog.outbox import Draft, Outbox, Writing

__all__ = ["Draft", "Outbox", "Writing"]
