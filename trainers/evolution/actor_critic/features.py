"""The critic's features. Each is scaled by how far it may move a score before there is data."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from coachbox.trainers.evolution.actor_critic.critic import Case
from coachbox.trainers.evolution.refinement.rewards import coherence

Features = dict[str, float]

SHAPE = ("length", "lines", "sentence", "coherence", "echo", "list", "question", "loud", "digits")
"""The measures of a response's form, which are also what the critic's hidden layer sees."""
SHAPE_SCALE = 0.05


def of_prompt(prompt: str) -> Features:
    """A prompt's features: its paragraphs, which are its sections and examples, and its words."""
    paragraphs = [f"paragraph {text}" for text in prompt.split("\n\n") if text]
    examples = prompt.count("\n\nUser: ") + prompt.startswith("User: ")
    return {
        "always": 0.25,
        "has examples": 0.15 if examples else 0.0,
        "examples": 0.05 * math.log1p(examples),
        **dict.fromkeys(paragraphs, 0.08),
        **_spread((f"prompt {word}" for word in _words(prompt)), 0.06),
    }


@lru_cache(maxsize=4096)
def of_response(query: str, response: str) -> Features:
    """A response's features: its form and its words. They are cached, so don't change them."""
    words, asked = _words(response), set(_words(query))
    sentences = max(1, len(re.findall(r"[.!?](?:\s|$)", response)))
    shape = (
        (math.log1p(len(words)) - 3.5) / 0.8,
        math.log1p(response.count("\n")) - 0.7,
        (math.log1p(len(words) / sentences) - 2.5) / 0.7,
        3 * (coherence(response) - 1),
        2 * len(asked.intersection(words)) / max(1, len(asked)) - 1,
        1.5 * bool(re.search(r"^\s*([-*•]|\d+[.)]) ", response, re.MULTILINE)),
        1.5 * ("?" in response),
        1.5 * ("!" in response),
        1.0 * any(letter.isdigit() for letter in response),
    )
    return {
        **{name: SHAPE_SCALE * value for name, value in zip(SHAPE, shape, strict=True)},
        **_spread((f"response {word}" for word in words[:200]), 0.08),
        f"opens {' '.join(words[:1])}": 0.03,
    }


def of_case(case: Case) -> Features:
    """The features of both, and one for the query, which accounts for how hard that is."""
    return {
        **of_prompt(case.prompt),
        **of_response(case.query, case.response),
        f"query {case.query}": 0.06,
    }


def of_sample(prompt: str, cases: Sequence[Case]) -> Features:
    """A prompt's features, with the mean of those of some of its responses."""
    total = of_prompt(prompt)
    for case in cases:
        for name, value in of_response(case.query, case.response).items():
            total[name] = total.get(name, 0) + (1 / len(cases)) * value
    return total


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _spread(names: Iterable[str], scale: float) -> Features:
    """Features that share one scale, however many they are."""
    distinct = dict.fromkeys(names)
    return dict.fromkeys(distinct, scale / math.sqrt(len(distinct) or 1))
