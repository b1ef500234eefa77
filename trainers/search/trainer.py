"""Random search over rules, as a hosted trainer."""

from functools import partial
from random import Random

from coachbox.configs.schemas.search import SearchConfig
from coachbox.trainers.devices import start_jax
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.readable import readable_spec, with_finite_ranges
from coachbox.trainers.policies.rules.language import Rules
from coachbox.trainers.policies.rules.trainer import RuleTrainer
from coachbox.trainers.search.mutation import Mutator


class SearchTrainer(RuleTrainer):
    """Mutates the rules in force, and keeps the best mutation if it passes the gate."""

    _subject = "by random search"

    def __init__(self, config: SearchConfig, context: RunContext) -> None:
        start_jax(config.device, partial(context.log, level="warning"))
        super().__init__(config, context, with_finite_ranges(config.env, readable_spec(config.env)))

    def _propose(self, group: tuple[str, ...], current: Rules, seed: int) -> list[Rules]:
        mutator = Mutator(self._spec, self._config.max_rules, Random(seed))
        return [mutator.mutate(current) for _ in range(self._config.candidates)]
