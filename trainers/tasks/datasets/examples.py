"""An example, a row of a data set, and the limits on both."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from coachbox.configs.errors import ConfigError

MAX_EXAMPLES = 500_000
MAX_CHARACTERS = 100_000
"""Of one query or answer."""

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Example(NamedTuple):
    """A query, and the right response if it is known."""

    query: str
    answer: str | None = None


class Row(NamedTuple):
    """An example, and where it was read."""

    where: str
    """The file and the line, as an error names them."""
    example: Example


def checked_rows(read: Iterable[Row], source: str) -> list[Row]:
    """Collect a file's rows. Raises `ConfigError` for none, too many, or an unusable one."""
    rows = list(islice(read, MAX_EXAMPLES + 1))
    if not rows:
        raise ConfigError(f"{source}: holds no queries. Add some, one on each line.")
    if len(rows) > MAX_EXAMPLES:
        raise too_many_examples(source)
    for where, example in rows:
        if not example.query:
            raise ConfigError(f"{where}: has no query. Add one, or delete the row.")
        for name, text in zip(Example._fields, example, strict=True):
            if text and len(text) > MAX_CHARACTERS:
                raise ConfigError(
                    f"{where}: the {name} has over {MAX_CHARACTERS:,} characters. Shorten it."
                )
            if text and _HALF_A_CHARACTER.search(text):
                raise ConfigError(f"{where}: the {name} has half of a \\u pair. Delete that half.")
    return rows


def too_many_examples(source: str) -> ConfigError:
    return ConfigError(f"{source}: has over {MAX_EXAMPLES:,} queries. Use a sample of them.")


def quoted(text: str, limit: int = 60) -> str:
    """The start of a text, on one line, for a message."""
    line = " ".join(text.split())
    return f'"{line if len(line) <= limit else line[: limit - 3] + "..."}"'
