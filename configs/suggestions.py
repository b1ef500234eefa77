"""Finding what a mistyped name was meant to be."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


def nearest(word: object, choices: Iterable[str]) -> str | None:
    """The choice that `word` resembles or abbreviates, as `lr` does `learning_rate`."""
    folded = str(word).lower()
    by_folded = {choice.lower(): choice for choice in choices}
    for choice in by_folded:
        if len(folded) > 1 and folded == "".join(part[:1] for part in re.split("[_-]", choice)):
            return by_folded[choice]
    matches = get_close_matches(folded, by_folded, n=1)
    matches = matches or [choice for choice in by_folded if len(folded) > 2 and folded in choice]
    return by_folded[matches[0]] if matches else None


def did_you_mean(word: object, choices: Iterable[str], otherwise: str = "") -> str:
    """Ask whether the nearest choice was meant. If none is near, return `otherwise`."""
    match = nearest(word, choices)
    return f"Did you mean {match}?" if match else otherwise


def one_of(word: object, choices: Iterable[str]) -> str:
    """The words for an invalid choice: what it should be, and the nearest valid one."""
    choices = list(choices)
    listed = f"{', '.join(choices[:-1])} or {choices[-1]}" if len(choices) > 1 else choices[0]
    problem, hint = f"should be {listed}, not {word!r}", did_you_mean(word, choices)
    return f"{problem}. {hint}" if hint else problem
