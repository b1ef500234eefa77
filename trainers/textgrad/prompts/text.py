"""Writing evidence into a prompt, and showing less where it would overflow the context."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from coachbox.llm import PromptTooLongError

Result = TypeVar("Result")

_SHARES = (1, 1 / 2, 1 / 4, 1 / 8)
_LEAST_SHARE = 1 / 32
_SHORTEST = 200


def shrink_to_fit(call: Callable[[float], Result]) -> Result:
    """Retry a call with ever smaller shares of its evidence, until its prompt fits."""
    for share in _SHARES:
        with suppress(PromptTooLongError):
            return call(share)
    return call(_LEAST_SHARE)


def shortened(text: str, share: float) -> str:
    """Keep that share of a text, from its two ends. A short text stays whole."""
    return clipped(text, max(_SHORTEST, int(len(text) * share)))


def clipped(text: str, limit: int = 6000) -> str:
    """Cut the middle out of a long text. Its ends are where a task and an answer stand."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} (...) {text[-(limit // 2) :]}"


def joined(*sections: str) -> str:
    """Join the sections that are not empty, as paragraphs."""
    return "\n\n".join(filter(None, sections))


def figure(value: float, decimals: int = 2, sign: str = "") -> str:
    """Format a number, with more decimals if it would otherwise round to nearly nothing."""
    small = 0 < abs(value) < 5 * 10**-decimals
    return f"{value:{sign}.2g}" if small else f"{value:{sign}.{decimals}f}"
