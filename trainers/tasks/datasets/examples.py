"""An example, a row of a data set, and the limits on both."""

from typing import NamedTuple

from coachbox.configs.errors import ConfigError

MAX_EXAMPLES = 500_000
MAX_CHARACTERS = 100_000
"""Of one query or answer."""


class Example(NamedTuple):
    """A query, and the right response if it is known."""

    query: str
    answer: str | None = None


class Row(NamedTuple):
    """An example, and where it was read."""

    where: str
    """The file and the line, as an error names them."""
    example: Example


def too_many_examples(source: str) -> ConfigError:
    return ConfigError(f"{source}: has over {MAX_EXAMPLES:,} queries. Use a sample of them.")


def quoted(text: str, limit: int = 60) -> str:
    """The start of a text, on one line, for a message."""
    line = " ".join(text.split())
    return f'"{line if len(line) <= limit else line[: limit - 3] + "..."}"'
