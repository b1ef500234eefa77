"""Which model a saved policy calls while it is measured, and how much that may cost."""

from collections.abc import Sequence
from dataclasses import dataclass

from coachbox.configs import ConfigError, RunConfig
from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.loader import checked_config
from coachbox.configs.loading.overrides import Overrides
from coachbox.configs.schemas.llm import LLMConfig, LLMRunConfig
from coachbox.configs.trust import trust_changes
from coachbox.llm.prices import prices_per_million
from coachbox.runlog.reading.formatting import dollars
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.checkpoints import Checkpoint
from coachbox.runlog.storage.spending import Budget
from coachbox.trainers.cost_estimate import Calls, totalled
from coachbox.trainers.policies.loading import saved_by

DEFAULT_CAP_USD = 1.0


@dataclass(frozen=True)
class ModelOverrides:
    """`--model`, `--base-url` and the caps, which are for the whole command."""

    model: str | None = None
    base_url: str | None = None
    budget_usd: float | None = None
    budget_tokens: int | None = None

    @property
    def redirects(self) -> bool:
        return bool(self.model or self.base_url)

    @property
    def cap_usd(self) -> float:
        return DEFAULT_CAP_USD if self.budget_usd is None else self.budget_usd

    def config_of(self, checkpoint: Checkpoint) -> RunConfig:
        """The checkpoint's config, with its acting or answering model replaced as the flags say."""
        source = str(checkpoint.path)
        config = checked_config(dict(checkpoint.header.config), source)
        if not (self.redirects and isinstance(config, LLMRunConfig)):
            return config
        values = config.to_dict()
        if acting := values.get("episode_llm_config"):
            values |= {"llm_config": acting, "episode_llm_config": None}
        moved = Overrides((), {}, self.model, self.base_url).over([Layer(source, values)])
        trust_changes(config, moved, self.base_url)
        return moved

    def budget_left(self, spent: Usage, models: Sequence[LLMConfig], run: LLMRunConfig) -> Budget:
        """The budget that remains for a run's models. Without a price, only tokens are capped."""
        usd, tokens = max(0, self.cap_usd - spent.cost_usd), self.budget_tokens
        if tokens is not None:
            tokens = max(0, tokens - spent.total_tokens)
        elif self.budget_usd is None:  # Without either flag, the run's own caps hold too.
            tokens = run.budget_tokens
            usd = usd if run.budget_usd is None else min(usd, run.budget_usd)
        return Budget(usd if all(map(prices_per_million, models)) else None, tokens)

    def applied(self, checkpoint: Checkpoint, spent: Usage) -> Checkpoint:
        """Put the model and the remaining budget in a checkpoint's header, if a model acts."""
        if not issubclass(saved_by(checkpoint).schema, LLMRunConfig):
            return checkpoint
        config = self.config_of(checkpoint)
        if not (isinstance(config, LLMRunConfig) and config.acting_model):
            return checkpoint
        budget = self.budget_left(spent, [config.acting_model], config)
        caps = {"budget_usd": budget.usd, "budget_tokens": budget.tokens}
        header = checkpoint.header.model_copy(update={"config": config.to_private_dict() | caps})
        return checkpoint._replace(header=header)

    def cost_preview(self, calls: Sequence[Calls]) -> tuple[str, ...]:
        """Describe the likely cost and its cap. Refuses if even the low end is over the cap."""
        paid = [one for one in calls if not is_free(one.model)]
        if not paid:
            return ()
        likely = totalled(paid, [])
        models = dict.fromkeys(f"{one.model.name} at {one.model.address}" for one in paid)
        count = " to ".join(dict.fromkeys(f"{end:,}" for end in likely.calls))
        lines = [f"About {count} calls to {' and '.join(models)}."]
        if likely.cost_usd is None:
            if self.budget_usd is not None:
                raise ConfigError(
                    f"--budget-usd can't be kept. {likely.notes[0]} Use --budget-tokens instead."
                )
            lines += likely.notes
        else:
            cost = " to ".join(dict.fromkeys(map(dollars, likely.cost_usd)))
            if likely.cost_usd[0] > self.cap_usd:
                raise ConfigError(
                    f"This is likely to cost {cost}, and the cap is {dollars(self.cap_usd)}. "
                    "Raise --budget-usd, or ask for fewer --episodes."
                )
            lines.append(f"Likely {cost}. It stops at {dollars(self.cap_usd)}.")
        if self.budget_tokens is not None:
            lines.append(f"It stops at {self.budget_tokens:,} tokens.")
        elif likely.cost_usd is None:
            lines.append("Only --budget-tokens can cap such calls.")
        return tuple(lines)


def is_free(model: LLMConfig) -> bool:
    """Whether a model is known to cost nothing."""
    return prices_per_million(model) == (0, 0)
