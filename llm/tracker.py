"""A running count of one model's tokens and their cost."""

import threading
from typing import Any

from coachbox.configs import ConfigError
from coachbox.configs.providers import DEFAULT_MODEL
from coachbox.configs.schemas.llm import LLMConfig, choose_model
from coachbox.llm.prices import Tokens, cost_of
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.spending import added


class TokenTracker:
    """Counts tokens and cost, from any thread. An unknown cost is None, never 0."""

    def __init__(
        self,
        model: str | LLMConfig = DEFAULT_MODEL,
        input_price: float | None = None,
        output_price: float | None = None,
    ) -> None:
        """The prices are US dollars for a million tokens, and replace those looked up."""
        try:
            config = choose_model(model)
        except ConfigError:
            config = LLMConfig(name=str(model), model_string=str(model))
        prices = {"input_price_per_million": input_price, "output_price_per_million": output_price}
        self._config = config.model_copy(update={k: v for k, v in prices.items() if v is not None})
        self._adding = threading.Lock()
        self.model = config.name
        self.usage = Usage()

    def add_usage(self, input_tokens: int, output_tokens: int) -> None:
        """Count one call."""
        tokens = Tokens(input_tokens, output_tokens)
        self.add(usage_of(tokens, cost_of(self._config, tokens)))

    def add(self, usage: Usage) -> None:
        """Count calls that have been priced already."""
        with self._adding:
            self.usage = added(self.usage, usage)

    def get_stats(self) -> dict[str, Any]:
        """The calls, tokens and `cost_usd` so far."""
        usage = self.usage
        return usage.model_dump() | {
            "total_tokens": usage.total_tokens,
            "cost_usd": None if usage.unpriced_calls else usage.cost_usd,
        }

    def estimate_cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """What one call of this size would cost. It is not counted."""
        return cost_of(self._config, Tokens(input_tokens, output_tokens))


def usage_of(tokens: Tokens, cost: float | None, *, estimated: bool = False) -> Usage:
    """One call, for the meters."""
    return Usage(
        llm_calls=1,
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cost_usd=cost or 0.0,
        estimated_calls=int(estimated),
        unpriced_calls=int(cost is None),
    )
