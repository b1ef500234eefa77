"""A person's feedback, and how it is turned into one number."""

from dataclasses import dataclass
from typing import Literal

_WORDS_PER_SECOND = 5


@dataclass(frozen=True)
class HumanFeedback:
    """Feedback on a response: explicit, implicit (time, asking again) or a preference."""

    rating: int | None = None
    """From 1 to 5."""
    thumbs_up: bool | None = None
    score: float | None = None
    """From 0 to 1."""
    preference: Literal["a", "b", "tie"] | None = None
    time_spent: float | None = None
    """Seconds."""
    reprompted: bool = False
    """Whether the person went on to ask the same thing again."""
    comment: str = ""

    def __post_init__(self) -> None:
        if self.rating not in (None, 1, 2, 3, 4, 5):
            raise ValueError(f"a rating is from 1 to 5, not {self.rating}")
        if self.score is not None and not 0 <= self.score <= 1:
            raise ValueError(f"feedback is from 0 to 1, not {self.score}")
        if self.preference not in (None, "a", "b", "tie"):
            raise ValueError(f"a preference is a, b or tie, not {self.preference}")

    @property
    def explicit(self) -> list[float]:
        """Each explicit rating, from 0 to 1."""
        stars = None if self.rating is None else (self.rating - 1) / 4
        return [float(one) for one in (stars, self.thumbs_up, self.score) if one is not None]

    @property
    def share_of_a(self) -> float | None:
        """1 if the first response was preferred, 0 if the second, and a half for a tie."""
        return None if self.preference is None else {"a": 1, "b": 0, "tie": 0.5}[self.preference]


@dataclass(frozen=True)
class FeedbackResult:
    """One rating from the browser. `TrainingLoop` takes it whole, with its comment."""

    score: float
    """From 0 to 1. A skip tells only the time spent, and so scores near a half."""
    feedback: HumanFeedback


@dataclass(frozen=True)
class FeedbackAggregator:
    """Takes the weighted mean of feedback. Implicit signals count far less."""

    explicit_weight: float = 1.0
    implicit_weight: float = 0.1
    preference_weight: float = 0.5

    def weigh(self, feedback: HumanFeedback, response: str = "") -> tuple[float, float]:
        """The score that feedback gives a response, or the first of two, and its weight."""
        signals = [(value, self.explicit_weight) for value in feedback.explicit]
        if feedback.share_of_a is not None:
            signals.append((feedback.share_of_a, self.preference_weight))
        elif feedback.time_spent is not None:
            # A response that was read to its end scores higher than one dismissed at once.
            read = feedback.time_spent * _WORDS_PER_SECOND / (len(response.split()) + 5)
            signals.append((0.3 + 0.4 * min(read, 1), self.implicit_weight))
        if feedback.reprompted:
            signals.append((0, 2 * self.implicit_weight))
        total = sum(weight for _, weight in signals)
        return sum(value * weight for value, weight in signals) / total if total else 0.5, total

    def aggregate(self, feedback: HumanFeedback) -> float:
        """The score from 0 to 1, which is a half if there is nothing to go on."""
        return self.weigh(feedback)[0]
