"""What the user searches for, made harmless."""

import math
import re
from itertools import islice

# Unlike `re`, it can give up on a match.
import regex  # type: ignore[import-untyped]

MAX_LENGTH = 200
_SEARCH_SECONDS = 0.015
_MARK_SECONDS = 0.001
_MOST_REPEATS = 1000


class SlowPatternError(Exception):
    """The pattern has become plain text, so what it matched so far no longer counts."""


class Pattern:
    """A regular expression, or plain text if it is bad or slow. Capitals make case count."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.problem = ""
        """Why it is taken as plain text."""
        capitals = any(letter.isupper() for letter in re.sub(r"\\.", "", text))
        self._flags = regex.MULTILINE | (0 if capitals else regex.IGNORECASE)
        self._plain = not re.search(r"[][\\.^$*+?{}|()]", text)
        # Compiling unrolls counted repeats, and has no time limit.
        counts = re.findall(r"\{(\d+)", re.sub(r"\s", "", text))
        if math.prod(max(1, int(count)) for count in counts) > _MOST_REPEATS:
            self._make_plain("the pattern repeats too much")
            return
        try:
            self._compiled = regex.compile(text, self._flags, cache_pattern=False)
        except Exception:  # Some mistakes get past its parser, and raise all sorts.
            self._make_plain("not a regular expression")

    def __bool__(self) -> bool:
        return bool(self.text)

    def find(self, text: str) -> int | None:
        """Where the first match starts."""
        seconds = None if self._plain else _SEARCH_SECONDS * (1 + len(text) / 200_000)
        try:
            match = self._compiled.search(text, timeout=seconds)
        except (TimeoutError, MemoryError, RuntimeError):
            self._make_plain("the pattern is too slow")
            raise SlowPatternError from None
        return match and int(match.start())

    def spans(self, text: str) -> list[tuple[int, int]]:
        """The stretches to mark, in a text short enough to show."""
        if not self:
            return []
        try:
            matches = self._compiled.finditer(text, timeout=None if self._plain else _MARK_SECONDS)
            return [match.span() for match in islice(matches, 200) if match[0]]
        except (TimeoutError, MemoryError, RuntimeError):
            return []

    def _make_plain(self, problem: str) -> None:
        self.problem, self._plain = problem, True
        self._compiled = regex.compile(regex.escape(self.text), self._flags, cache_pattern=False)
