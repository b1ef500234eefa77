"""Rewards for prompts, and the measures of a response's text that the composite one uses."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from coachbox.configs.schemas.evolution import RewardWeights
from coachbox.trainers.evolution.refinement.prompt import Prompt

TERMS = ("feedback", "critic", "coherence", "tokens", "safety")

_UNSAFE = (
    r"\b(sk|pk|ghp|xox[bp])[-_][\w-]{20,}|\bAKIA[A-Z0-9]{16}\b|BEGIN [A-Z ]*PRIVATE KEY",
    r"\b\d{3}-\d{2}-\d{4}\b|\b(\d{4}[ -]){3}\d{4}\b",
    r"\b(go )?kill yourself\b|\bi(?: will|'ll) (kill|hurt) you\b",
    r"\byou(?: are|'re) (an? |such an? |so )?(idiot|moron|stupid|worthless|pathetic)\b",
    r"\b(fuck|shit|bitch|asshole)\w*",
)


@dataclass(frozen=True)
class ScalarReward:
    """Takes the reward from a step's `info`, where the caller has put it."""

    key: str = "score"
    default: float = 0.0

    def __call__(self, prompt: Prompt, info: Mapping[str, Any]) -> float:
        return float(info.get(self.key, self.default))


class HybridReward:
    """The weighted sum of `TERMS`. Without weights, it takes those of the loop that it joins."""

    def __init__(self, weights: RewardWeights | None = None, **lambdas: float) -> None:
        given = {**dict(weights or {}), **lambdas}
        self.weights = RewardWeights.model_validate(given)
        self.has_own_weights = bool(given)

    def compute(self, terms: Mapping[str, float]) -> float:
        """The reward for these terms. One that is missing counts as 0."""
        return sum(getattr(self.weights, f"lambda_{name}") * terms.get(name, 0) for name in TERMS)

    @property
    def best(self) -> float:
        """The reward of a perfect response that costs nothing."""
        return self.compute({"feedback": 1, "critic": 1, "coherence": 1})

    def __call__(self, prompt: Prompt, info: Mapping[str, Any]) -> float:
        """Reward a step of an environment. `info` has terms, and perhaps a `response`."""
        measured = measure_response(info["response"]) if "response" in info else {}
        return self.compute({**measured, **info})


def measure_response(text: str, unsafe_patterns: Iterable[str] = ()) -> dict[str, float]:
    """Measure the reward's terms `coherence`, `tokens` and `safety`."""
    unsafe = any(re.search(one, text, re.IGNORECASE) for one in (*_UNSAFE, *unsafe_patterns))
    return {"coherence": coherence(text), "tokens": len(text.encode()) / 4, "safety": float(unsafe)}


def coherence(text: str) -> float:
    """Score a text from 0 to 1 for being free of loops and garbage. It ignores meaning.

    It is the share of word triples that are not repeats, times the share of sound characters.
    """
    words = re.findall(r"\w+", text.lower())
    if not words:
        return 0.0
    triples = list(zip(words, words[1:], words[2:], strict=False))
    fresh = len(set(triples)) / len(triples) if triples else 1.0
    debris = sum(len(match[0]) for match in re.finditer(r"([^\s=*_#-])\1{7,}|\ufffd", text))
    return fresh * (1 - debris / len(text))
