"""Showing a model less evidence, where all of it would overflow its context."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from coachbox.llm import PromptTooLongError

Result = TypeVar("Result")

_SHARES = (1, 1 / 2, 1 / 4, 1 / 8)
_LEAST_SHARE = 1 / 32
_SHORTEST = 200


def shrink_to_fit(call: Callable[[float], Result]) -> Result:
    """Make a call with the largest share of its evidence that fits, or raise if none does."""
    for share in _SHARES:
        with suppress(PromptTooLongError):
            return call(share)
    return call(_LEAST_SHARE)


def shortened(text: str, share: float) -> str:
    """That share of a text, taken from its two ends. A short text stays whole."""
    return clipped(text, max(_SHORTEST, int(len(text) * share)))


def clipped(text: str, limit: int = 6000) -> str:
    """A long text's two ends, which is where a task and an answer stand."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} (...) {text[-(limit // 2) :]}"
