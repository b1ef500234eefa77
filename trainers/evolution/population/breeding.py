"""Making children: by crossover, by choosing examples, by variants, and by a model's rewrite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from coachbox.configs.schemas.evolution import EvolutionaryParams
from coachbox.trainers.evolution.flow import HybridOptimizationFlow
from coachbox.trainers.evolution.population.genome import (
    PromptGenome,
    Turn,
    crossover_genomes,
    mutate_examples,
    mutate_genome,
)
from coachbox.trainers.evolution.population.guidance import Failure, guided_mutation
from coachbox.trainers.evolution.population.population import Individual, Trial
from coachbox.trainers.tasks import Example

_GOOD = 0.7
_FAILURES, _COMMENTS = 4, 6
_DRAFTS = 24
"""How many children are drafted where that costs no call. The critic picks one."""


@dataclass
class Credit:
    """How often changes to one section, or of one kind, were tried and kept, and their gain."""

    tries: int = 0
    kept: int = 0
    total_gain: float = 0.0


@dataclass
class BreedingHistory:
    """What earlier generations have tried, and what the rater has said."""

    retired: list[Individual] = field(default_factory=list)
    """Those that were culled or screened out, without their trials."""
    by_section: dict[str, Credit] = field(default_factory=dict)
    by_kind: dict[str, Credit] = field(default_factory=dict)
    comments: list[tuple[str, str]] = field(default_factory=list)
    """The rater's comments, each with the key of its rating."""

    def retire(self, individual: Individual) -> None:
        self.retired.append(replace(individual, trials=[]))

    def give_credit(self, child: Individual, gain: float, kept: bool) -> None:
        """Count a screened child for the sections and the kinds of change that made it."""
        kinds = child.origin.split("+")
        for credits, names in (self.by_section, child.changed), (self.by_kind, kinds):
            for name in names:
                credit = credits.setdefault(name, Credit())
                credit.tries += 1
                credit.kept += kept and gain > 0
                credit.total_gain += gain / len(names)


@dataclass(frozen=True)
class Breeder:
    """Makes children. The kinds of change and the sections that have helped are tried more."""

    params: EvolutionaryParams
    flow: HybridOptimizationFlow
    heritage: BreedingHistory
    variants: Mapping[str, Sequence[str]]
    queries: Sequence[Example]
    random: Random

    def child(self, generation: int) -> tuple[Individual, Individual] | None:
        """Make a new prompt within the length cap. Returns it with its first parent, or None."""
        known = {one.id for one in (*self.flow.population, *self.heritage.retired)}
        kinds = self._kinds()
        while kinds:
            kind = self._choose(kinds, self.heritage.by_kind)
            kinds.remove(kind)
            count = 1 if kind == "guided" else _DRAFTS
            drafts = [
                (child, parent)
                for child, parent in (self._draft(kind, generation) for _ in range(count))
                if child.id not in known
                and len(child.genome.to_text()) <= self.params.max_prompt_chars
            ]
            if drafts:
                prompts = [(child.genome.to_text(), ()) for child, _ in drafts]
                scores = [mean + (sd or 0) for mean, sd in self.flow.critic.appraise(prompts)]
                return drafts[scores.index(max(scores))]
        return None

    def _kinds(self) -> list[str]:
        possible = {
            "guided": True,
            "examples": bool(self.params.max_examples and self._example_pool(None)),
            "variant": any(len(texts) > 1 for texts in self.variants.values()),
        }
        return [kind for kind in self.params.mutations if possible[kind]]

    def _draft(self, kind: str, generation: int) -> tuple[Individual, Individual]:
        random, parents = self.random, [self._parent()]
        genome, origins = parents[0].genome, []
        if random.random() < self.params.crossover_rate:
            other = self._parent()
            if (crossed := crossover_genomes(genome, other.genome, random)) != genome:
                genome, origins, parents = crossed, ["crossover"], [*parents, other]
        if not origins or random.random() < self.params.mutation_rate:
            genome, origins = self._mutated(genome, kind, parents[0]), [*origins, kind]
        child = Individual(
            genome,
            generation=generation,
            origin="+".join(origins),
            parents=tuple(parent.id for parent in parents),
            changed=genome.differences(parents[0].genome),
        )
        return child, parents[0]

    def _parent(self) -> Individual:
        """Draw a parent from the elite, by rank, and from the specialists, by their queries."""
        population = self.flow.population
        wins = population.specialists()
        chances = {one: count / wins.total() for one, count in wins.items()}
        for rank, one in enumerate(population.elite(), start=1):
            chances[one] = chances.get(one, 0) + 1 / rank
        return self.random.choices(list(chances), list(chances.values()))[0]

    def _mutated(self, genome: PromptGenome, kind: str, parent: Individual) -> PromptGenome:
        if kind == "variant":
            choices = {name: texts for name, texts in self.variants.items() if len(texts) > 1}
            return mutate_genome(genome, choices, self.random)
        if kind == "examples":
            pool = self._example_pool(parent)
            return mutate_examples(genome, pool, self.params.max_examples, self.random)
        section = self._choose(list(genome.sections) or ["system_role"], self.heritage.by_section)
        failed = failures_of(parent)
        shown = self.random.sample(failed, min(len(failed), _FAILURES))
        return guided_mutation(
            genome,
            self.flow.reflection_llm or self.flow.llm,
            [comment for _, comment in self.heritage.comments[-_COMMENTS:]],
            section=section,
            failures=list(map(_as_failure, shown)),
            queries=[example.query for example in self.queries[:3]],
            max_chars=self.params.max_prompt_chars,
            random=self.random,
        )

    def _example_pool(self, parent: Individual | None) -> list[Turn]:
        """Known answers and well-judged responses. Those to the parent's failures come first."""
        pool = {
            trial.query: trial.response
            for one in self.flow.population
            for trial in one.judged
            if not trial.validation and (trial.value or 0) >= _GOOD
        }
        pool |= {query: answer for query, answer in self.queries if answer}
        failed = {trial.query for trial in failures_of(parent)} if parent else set()
        turns = self.random.sample(list(pool.items()), len(pool))
        return sorted(turns, key=lambda turn: turn[0] not in failed)

    def _choose(self, names: Sequence[str], credits: Mapping[str, Credit]) -> str:
        """Draw a name, weighted by the share of its tries that were kept (Laplace's rule)."""
        records = (credits.get(name, Credit()) for name in names)
        return self.random.choices(names, [(x.kept + 1) / (x.tries + 2) for x in records])[0]


def failures_of(individual: Individual) -> list[Trial]:
    """A prompt's badly judged trials, without validation's, to which no rewrite may be fitted."""
    return [t for t in individual.judged if not t.validation and (t.value or 0) < _GOOD]


def _as_failure(trial: Trial) -> Failure:
    notes = [trial.note, *(f"The rater: {mark.comment}" for mark in trial.marks if mark.comment)]
    return Failure(trial.query, trial.response, trial.value or 0, " ".join(filter(None, notes)))
