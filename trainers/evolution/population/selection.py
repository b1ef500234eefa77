"""One generation: children are screened against their parents, and take the places of the worst."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import fmean

from coachbox.trainers.evaluation.verdicts import mean_gain
from coachbox.trainers.evolution.actor_critic.critic import METRIC, Observation
from coachbox.trainers.evolution.flow import cases_of
from coachbox.trainers.evolution.population.breeding import Breeder, failures_of
from coachbox.trainers.evolution.population.population import Individual, Trial
from coachbox.trainers.tasks import Example

_MARGIN = 0.02
"""A child that only the critic screens may seem this much worse, since it may be wrong."""


class Selection:
    """Screens and admits children one at a time, so that a stop leaves nothing half done."""

    def __init__(
        self, breeder: Breeder, validation: Sequence[Example], observations: list[Observation]
    ) -> None:
        """The metric's scores are appended to `observations`, for the critic."""
        self._breeder, self._validation, self._observations = breeder, validation, observations
        self._flow, self._population = breeder.flow, breeder.flow.population

    def fill(self, size: int) -> None:
        """Add unscreened children until there are so many prompts, and validate them all."""
        for one in self._population:
            self._validate(one)
        while len(self._population) < size and (born := self._breeder.child(generation=0)):
            self._validate(born[0])
            self._population.add(born[0])

    def advance(self, generation: int, protected: Collection[str]) -> list[Individual]:
        """Make a generation, and return the children that joined. `protected` ids stay."""
        population, params, joined = self._population, self._breeder.params, []
        for _ in range(params.children):
            if len(population) >= params.population_size and not population.expendable(protected):
                break
            if not (born := self._breeder.child(generation)):
                continue
            child, parent = born
            gain, kept = self._screen(child, parent)
            if kept:
                self._validate(child)
                population.add(child)
                self._flow.update_fitness()
                joined.append(child)
                excess = max(0, len(population) - params.population_size)
                for one in population.expendable(protected)[:excess]:
                    population.remove(one)
                    self._breeder.heritage.retire(one)
            else:
                self._breeder.heritage.retire(child)
            self._breeder.heritage.give_credit(child, gain, kept)
        return [child for child in joined if child in population]

    def _validate(self, individual: Individual) -> None:
        """Score a prompt on the validation part, unless it has been."""
        if self._flow.metric and not any(trial.validation for trial in individual.trials):
            trials = self._flow.try_on(individual.genome, self._validation)
            self._record(individual, [replace(trial, validation=True) for trial in trials])

    def _screen(self, child: Individual, parent: Individual) -> tuple[float, bool]:
        """The child's gain over its parent on a minibatch, and whether that earns it a place."""
        flow, batch = self._flow, self._minibatch(child, parent)
        ours, theirs = (self._record(x, flow.try_on(x.genome, batch)) for x in (child, parent))
        is_rated = any(trial.marks for one in self._population for trial in one.trials)
        if flow.metric and batch and not is_rated:
            gain = mean_gain((one.grade for one in theirs), (one.grade for one in ours))
            return gain, gain > 0

        # A person's time is too dear for screening, so the critic stands in for them.
        samples = [cases_of(child.genome, ours), cases_of(parent.genome, theirs)]
        estimates = flow.critic.appraise(samples)
        rewards = [
            fmean([flow.reward(replace(t, marks=[]), mean) for t in trials] or [mean])
            for trials, (mean, _) in zip((ours, theirs), estimates, strict=True)
        ]
        gain = (rewards[0] - rewards[1]) / flow.reward_fn.best
        return gain, gain > -_MARGIN - (estimates[0].spread or 0) / 2

    def _minibatch(self, child: Individual, parent: Individual) -> list[Example]:
        """Draw up to half the examples from the parent's failures, and the rest from any."""
        random, size = self._breeder.random, self._breeder.params.minibatch_size
        shown = dict(child.genome.examples + parent.genome.examples)
        fair = [example for example in self._breeder.queries if example.query not in shown]
        random.shuffle(fair)
        failed = {trial.query for trial in failures_of(parent)}
        hard = [example for example in fair if example.query in failed][: size // 2]
        return list(dict.fromkeys(hard + fair))[:size]

    def _record(self, individual: Individual, trials: list[Trial]) -> list[Trial]:
        _, cases = cases_of(individual.genome, trials)
        for trial, case in zip(trials, cases, strict=True):
            if individual.record(trial) is trial and trial.metric is not None:
                self._observations.append(Observation(METRIC, case, trial.metric))
        return trials
