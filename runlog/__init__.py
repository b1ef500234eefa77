"""The run directory: plain files that a host writes and that anything may read."""

from coachbox.runlog.errors import RunError
from coachbox.runlog.reading.follow import Follower
from coachbox.runlog.reading.view import RunView
from coachbox.runlog.storage.directory import RunDirectory, find_run, list_runs

__all__ = ["Follower", "RunDirectory", "RunError", "RunView", "find_run", "list_runs"]
