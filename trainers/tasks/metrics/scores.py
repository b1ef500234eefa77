"""What any metric is."""

from typing import NamedTuple, Protocol

from coachbox.trainers.tasks.datasets.examples import Example


class Score(NamedTuple):
    """How good one response is."""

    value: float
    """From 0 to 1."""
    feedback: str = ""
    """A short reason, for the model that rewrites the prompt."""


class Metric(Protocol):
    """Scores responses, on any number of threads."""

    def __call__(self, example: Example, response: str) -> Score:
        """Raises `UnscorableError` if it can't tell."""
        ...


class UnscorableError(Exception):
    """A response could not be scored. It counts as 0 in a score, and wins no comparison."""


def answer_of(example: Example) -> str:
    """The answer, for a metric that can't do without."""
    if example.answer is None:
        raise UnscorableError("the query has no answer to compare with")
    return example.answer
