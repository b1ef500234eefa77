"""What every trainer's estimate of its model calls is made of.

The counts follow from the settings. The sizes of the built-in prompts are rounded from mock runs,
and the lengths of a real model's replies are assumptions, so every figure is a range.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from coachbox.configs.schemas.llm import LLMConfig
from coachbox.llm.prices import Tokens, cost_of
from coachbox.llm.sizes import likely_tokens
from coachbox.runlog.records.cost_estimate import CostEstimate
from coachbox.trainers.tasks.datasets.examples import Example

Span = tuple[int, int]
"""Low and high."""

_THINKING: Span = (100, 2000)
"""What a reasoning model adds to each reply."""


@dataclass(frozen=True)
class Calls:
    """The calls of one role, and the tokens of each."""

    role: str
    model: LLMConfig
    count: Span
    reads: Span
    writes: Span

    def size(self, end: int) -> Tokens:
        """At the low end, 0, or the high end, 1."""
        written = self.writes[end] + _THINKING[end] * self.model.is_reasoning
        return Tokens(self.reads[end], min(written, self.model.max_tokens))


def example_sizes(train: Sequence[Example], limit: int) -> tuple[int, int, Span]:
    """The tokens of a query, of its answer and of a reply."""
    query = mean_tokens([example.query for example in train])
    answer = mean_tokens([example.answer for example in train if example.answer])
    # Told only to be helpful, a model writes at length. A known answer says how long one is.
    low, high = (answer, answer + 100) if answer else (16, 600)
    return query, answer, (min(low, limit), min(high, limit))


def mean_tokens(texts: Sequence[str]) -> int:
    return round(fmean(map(likely_tokens, texts[:500]))) if texts else 0


def totalled(roles: Sequence[Calls], notes: list[str], *, open_ended: bool = False) -> CostEstimate:
    calls, tokens, costs = [0, 0], [0, 0], [0.0, 0.0]
    unpriced = []
    for role in roles:
        for end in (0, 1):
            size, count = role.size(end), role.count[end]
            calls[end] += count
            tokens[end] += count * (size.input + size.output)
            price = cost_of(role.model, size)
            costs[end] += count * (price or 0)
            if price is None:
                unpriced.append(role.model.name)
    if unpriced:
        notes.append(f"No price is known for {' or '.join(dict.fromkeys(unpriced))}.")
    if any(role.model.is_mock for role in roles):
        notes.append("The mock only exercises the loop. Nothing is learned.")
    return CostEstimate(
        calls=(calls[0], calls[1]),
        tokens=(tokens[0], tokens[1]),
        cost_usd=None if unpriced else (costs[0], costs[1]),
        calls_by_role={role.role: role.count for role in roles},
        open_ended=open_ended,
        notes=notes,
    )
