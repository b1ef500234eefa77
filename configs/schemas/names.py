"""Lists of names, each of which may come with what it means."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

_RESERVED_WORDS = ("and", "then", "if", "otherwise", "else", "nan", "inf", "infinity")


def as_word(name: str) -> str:
    """Convert a name to the form that rules use: `Push left` becomes `push_left`."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def is_word(word: str) -> bool:
    """Whether rules can use this name, without mistaking it for a number or a keyword."""
    return word.isidentifier() and word not in _RESERVED_WORDS


def checked_names(given: Any) -> tuple[str, ...]:
    """Convert a list or a mapping to `NAME` or `NAME: MEANING` entries.

    They are stored as a list because a file may reorder a mapping's keys.
    """
    if not given or not isinstance(given, Mapping | list | tuple):
        raise ValueError("should be a list of names, or a mapping from each name to its meaning")
    meanings: dict[str, str] = {}
    for entry in [given] if isinstance(given, Mapping) else given:
        pairs = entry.items() if isinstance(entry, Mapping) else [str(entry).partition(":")[::2]]
        for name, meaning in pairs:
            if not is_word(word := as_word(str(name))):
                raise ValueError(f"has {str(name)!r}, which a rule would misread. Use another word")
            if word in meanings:
                raise ValueError(f"has {word} twice. Give each its own name")
            meanings[word] = " ".join(str(meaning or "").split())
    return tuple(f"{word}: {meaning}" if meaning else word for word, meaning in meanings.items())


def meanings_of(names: tuple[str, ...]) -> dict[str, str]:
    """Map each name from `checked_names` to its meaning, which may be empty."""
    return dict(name.partition(": ")[::2] for name in names)


Names = Annotated[tuple[str, ...], BeforeValidator(checked_names)]
