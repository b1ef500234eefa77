"""One generation: children are screened against their parents, and take the places of the worst."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from coachbox.trainers.evaluation.verdicts import mean_gain
from coachbox.trainers.evolution.actor_critic.critic import METRIC, Observation
from coachbox.trainers.evolution.flow import cases_of
from coachbox.trainers.evolution.population.breeding import Breeder, Credit, failures_of
from coachbox.trainers.evolution.population.population import Individual, Trial
from coachbox.trainers.tasks import Example

_MARGIN = 0.02
"""A child that only the critic screens may seem this much worse, since it may be wrong."""


@dataclass(frozen=True)
class Selection:
    """Each child's fate is settled before the next is made, so a stop leaves nothing half done."""

    breeder: Breeder
    validation: Sequence[Example]
    protected: Collection[str]
    """Prompts that a person is looking at."""
    observations: list[Observation] = field(default_factory=list)
    """Gets what the metric finds, for the critic."""

    def fill(self, size: int) -> None:
        """Add unscreened children until there are so many prompts, and validate them all."""
        population = self.breeder.flow.population
        for one in population:
            self.validate(one)
        while len(population) < size and (born := self.breeder.child(generation=0)):
            self.validate(born[0])
            population.add(born[0])

    def advance(self, generation: int) -> list[Individual]:
        """Breed and screen, and return the children that have joined."""
        flow, params, joined = self.breeder.flow, self.breeder.params, []
        for _ in range(params.children):
            full = len(flow.population) >= params.population_size
            if full and not flow.population.expendable(self.protected):
                break
            if not (born := self.breeder.child(generation)):
                continue
            child, parent = born
            gain, kept = self._screen(child, parent)
            if kept:
                self.validate(child)
                flow.population.add(child)
                flow.update_fitness()
                joined.append(child)
                self._cull(max(0, len(flow.population) - params.population_size))
            else:
                self._retire(child)
            self._give_credit(child, gain, kept)
        return [child for child in joined if child in flow.population]

    def validate(self, individual: Individual) -> None:
        """Score a prompt on the validation part, once."""
        flow = self.breeder.flow
        if flow.metric and not any(trial.validation for trial in individual.trials):
            trials = flow.try_on(individual.genome, self.validation)
            self._record(individual, [replace(trial, validation=True) for trial in trials])

    def _screen(self, child: Individual, parent: Individual) -> tuple[float, bool]:
        """The child's gain on a minibatch, and whether that earns it a place."""
        flow, batch = self.breeder.flow, self._minibatch(child, parent)
        ours, theirs = (
            self._record(one, flow.try_on(one.genome, batch)) for one in (child, parent)
        )
        is_scored = flow.metric and batch
        if is_scored and not any(trial.marks for one in flow.population for trial in one.trials):
            gain = mean_gain((one.grade for one in theirs), (one.grade for one in ours))
            return gain, gain > 0

        # A person's attention is too dear for screening, so the critic stands in for them.
        hopes = flow.critic.appraise(
            [cases_of(child.genome, ours), cases_of(parent.genome, theirs)]
        )
        rewards = [
            fmean([flow.reward(replace(t, marks=[]), hope.mean) for t in trials] or [hope.mean])
            for trials, hope in zip((ours, theirs), hopes, strict=True)
        ]
        gain = (rewards[0] - rewards[1]) / flow.reward_fn.best
        return gain, gain > -_MARGIN - (hopes[0].spread or 0) / 2

    def _minibatch(self, child: Individual, parent: Individual) -> list[Example]:
        """Half from the parent's failures, where there is something to gain, and half from any."""
        random, size = self.breeder.random, self.breeder.params.minibatch_size
        shown = dict(child.genome.examples + parent.genome.examples)
        fair = [example for example in self.breeder.queries if example.query not in shown]
        random.shuffle(fair)
        failed = {trial.query for trial in failures_of(parent)}
        hard = [example for example in fair if example.query in failed][: size // 2]
        return list(dict.fromkeys(hard + fair))[:size]

    def _record(self, individual: Individual, trials: list[Trial]) -> list[Trial]:
        _, cases = cases_of(individual.genome, trials)
        for trial, case in zip(trials, cases, strict=True):
            if individual.record(trial) is trial and trial.metric is not None:
                self.observations.append(Observation(METRIC, case, trial.metric))
        return trials

    def _cull(self, count: int) -> None:
        population = self.breeder.flow.population
        for one in population.expendable(self.protected)[:count]:
            population.remove(one)
            self._retire(one)

    def _retire(self, individual: Individual) -> None:
        self.breeder.heritage.retired.append(replace(individual, trials=[]))

    def _give_credit(self, child: Individual, gain: float, kept: bool) -> None:
        heritage = self.breeder.heritage
        for credits, names in (
            (heritage.by_section, child.changed),
            (heritage.by_kind, child.origin.split("+")),
        ):
            for name in names:
                credit = credits.setdefault(name, Credit())
                credit.tries += 1
                credit.kept += kept and gain > 0
                credit.total_gain += gain / len(names)
