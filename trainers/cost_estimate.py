"""What every trainer's estimate of its model calls is made of.

The counts follow from the settings. The sizes of the built-in prompts are rounded from mock runs,
and the lengths of a real model's replies are assumptions, so every figure is a range.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from coachbox.configs.schemas.llm import LLMConfig
from coachbox.llm.prices import Tokens, cost_of, prices_per_million
from coachbox.llm.sizes import likely_tokens
from coachbox.llm.tracker import usage_of
from coachbox.runlog.records.cost_estimate import CostEstimate
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.spending import added, scaled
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

    def usage(self, end: int) -> Usage:
        """What all of these calls use at the low end, 0, or the high end, 1."""
        thinking = _THINKING[end] if self.model.is_reasoning else 0
        size = Tokens(self.reads[end], min(self.writes[end] + thinking, self.model.max_tokens))
        return scaled(usage_of(size, cost_of(self.model, size)), self.count[end])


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
    """Add up the calls of all roles. `notes` gains any warning about their models."""
    low, high = (added(*(role.usage(end) for role in roles)) for end in (0, 1))
    unpriced = [role.model.name for role in roles if prices_per_million(role.model) is None]
    if unpriced:
        notes.append(f"No price is known for {' or '.join(dict.fromkeys(unpriced))}.")
    if any(role.model.is_mock for role in roles):
        notes.append("The mock only exercises the loop. Nothing is learned.")
    return CostEstimate(
        calls=(low.llm_calls, high.llm_calls),
        tokens=(low.total_tokens, high.total_tokens),
        cost_usd=None if unpriced else (low.cost_usd, high.cost_usd),
        calls_by_role={role.role: role.count for role in roles},
        open_ended=open_ended,
        notes=notes,
    )
