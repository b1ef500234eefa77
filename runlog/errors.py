"""Errors whose messages are written for the user."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

Warn = Callable[[str], object]
"""A function that shows the user a warning."""


class ExplainedError(Exception):
    """Its message says what went wrong and what to do, and is shown as it is."""


class RunError(ExplainedError):
    """A run can't be found, read or used as asked."""


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a full or read-only disk into a `RunError`."""
    try:
        yield
    except OSError as error:
        raise RunError(f"Can't write to {folder}: {error.strerror}.") from error


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put this path in the block's `OSError`, which would otherwise name no file, or a draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


class RefusedError(Exception):
    """A command can't be carried out. The run goes on, and the sender is told why."""
