"""Random search over rules, as a hosted trainer."""

from functools import partial
from random import Random

from coachbox.configs.schemas.search import SearchConfig
from coachbox.trainers.devices import start_jax
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.readable import readable_spec, with_finite_ranges
from coachbox.trainers.policies.rules.language import Rules
from coachbox.trainers.policies.rules.startup import device_for_rules
from coachbox.trainers.policies.rules.trainer import RuleTrainer
from coachbox.trainers.policies.rules.tuning import Tuner
from coachbox.trainers.search.mutation import Mutator


class SearchTrainer(RuleTrainer):
    """Proposes random mutations."""

    _subject = "by random search"

    def __init__(self, config: SearchConfig, context: RunContext) -> None:
        start_jax(device_for_rules(config.device), partial(context.log, level="warning"))
        super().__init__(config, context, with_finite_ranges(config.env, readable_spec(config.env)))

    def _propose(self, tuner: Tuner, start: Rules, seed: int) -> list[Rules]:
        mutator = Mutator(self._spec, self._config.max_rules, Random(seed))
        return [mutator.mutate(start) for _ in range(self._config.candidates)]
