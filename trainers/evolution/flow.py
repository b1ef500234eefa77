"""Getting scored responses to a query, and working out each prompt's fitness from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from coachbox.trainers.evaluation.examples import grade, score_examples
from coachbox.trainers.evolution.actor_critic.actor import Actor
from coachbox.trainers.evolution.actor_critic.candidates import (
    Candidate,
    answer,
    generate_candidates_parallel,
)
from coachbox.trainers.evolution.actor_critic.critic import Case, Critic
from coachbox.trainers.evolution.backends import LLMBackend
from coachbox.trainers.evolution.parallel import map_parallel
from coachbox.trainers.evolution.population.genome import PromptGenome
from coachbox.trainers.evolution.population.population import Individual, Population, Trial
from coachbox.trainers.evolution.refinement.rewards import HybridReward, measure_response
from coachbox.trainers.tasks import Example
from coachbox.trainers.tasks.metrics.scores import Metric, Score

_PRIOR_WEIGHT = 3.0
"""How many judgements it takes to count as much as what was expected of a prompt."""
_NOISE = 0.3
_RECENT = 8


@dataclass
class HybridOptimizationFlow:
    """The parts that a `TrainingLoop` drives. The loop sets the last three from its config."""

    llm: LLMBackend
    population: Population
    actor: Actor
    critic: Critic
    reward_fn: HybridReward = field(default_factory=HybridReward)
    top_k_prompts: int = 3
    metric: Metric | None = None
    reflection_llm: LLMBackend | None = None
    """The model that rewrites sections, if not `llm`."""
    workers: int = field(default=1, init=False)
    options: dict[str, Any] = field(default_factory=dict, init=False)
    unsafe_patterns: Sequence[str] = field(default=(), init=False)

    def top_prompts(self) -> list[Individual]:
        """The prompts that get to answer: one that is untried, and those that could be the best."""
        ranked = sorted(self.population, key=lambda one: -one.fitness - one.uncertainty)
        untried = [one for one in ranked if not one.judged]
        return list(dict.fromkeys(untried[:1] + ranked))[: self.top_k_prompts]

    def respond(self, example: Example, count: int) -> tuple[list[Candidate], list[Trial]]:
        """Get the top prompts' responses to a query, each as a candidate and as a trial."""
        top_prompts = {one.id: one for one in self.top_prompts()}
        genomes = [one.genome for one in top_prompts.values()]
        candidates = generate_candidates_parallel(
            self.llm, genomes, example.query, count, self.workers, **self.options
        )
        for candidate in candidates:
            own = top_prompts[candidate.genome.id]
            candidate.critic_score = self.critic.score(*candidate.case)
            candidate.fitness, candidate.uncertainty = own.fitness, own.uncertainty
            candidate.trials = len(own.judged)
        trials = map_parallel(
            lambda c: self._trial(c, example, grade(c, example, self._metric_for(c.genome))),
            candidates,
            self.workers,
            self.llm.check,
        )
        return candidates, trials

    def try_on(self, genome: PromptGenome, examples: Sequence[Example]) -> list[Trial]:
        """A prompt's responses to some queries, scored by the metric if there is one."""
        scored = score_examples(
            lambda example: answer(self.llm, genome, example.query, **self.options),
            examples,
            self._metric_for(genome),
            threads=self.workers,
            check=self.llm.check,
        )
        pairs = zip(scored, examples, strict=True)
        return [self._trial(candidate, example, score) for (candidate, score), example in pairs]

    def reward(self, trial: Trial, critic_score: float) -> float:
        """The composite reward. The critic's score stands in for feedback that is missing."""
        feedback = critic_score if trial.value is None else trial.value
        return self.reward_fn.compute({"feedback": feedback, "critic": critic_score, **trial.terms})

    def update_fitness(self) -> None:
        """Work out each prompt's expected reward, as a share of a perfect response's."""
        everyone = list(self.population)
        samples = [_sample(one) for one in everyone]
        recent = zip(everyone, samples, strict=True)
        estimates = self.critic.appraise([cases_of(x.genome, ts[-_RECENT:]) for x, ts in recent])
        by_person = [[(m.value, m.weight) for t in one.trials for m in t.marks] for one in everyone]
        by_metric = [
            [(t.metric or 0.0, 1.0) for t in trials if t.metric is not None or t.ungraded]
            for trials in samples
        ]
        sources = [source for source in (by_person, by_metric) if any(source)]
        usual = [_shrunk([pair for pairs in source for pair in pairs], 0.5) for source in sources]
        tried = [trial for trials in samples for trial in trials]

        for place, one in enumerate(everyone):
            trials, estimate = samples[place], estimates[place]
            if not (sources or trials or one.fitness == 0):
                continue  # Keep a fitness that the caller gave, until there is any evidence.
            expected = usual if estimate.spread is None else [estimate.mean] * len(sources)
            feedback = [_shrunk(s[place], p) for s, p in zip(sources, expected, strict=True)]
            # A metric scores unusable responses itself, but a person is never shown them.
            usable = 1 if self.metric or not trials else fmean(bool(t.response) for t in trials)
            terms = {
                "feedback": usable * fmean(feedback or [estimate.mean]),
                "critic": estimate.mean,
                **_mean_terms(trials or tried),
            }
            one.fitness = self.reward_fn.compute(terms) / self.reward_fn.best
            counted = _NOISE / math.sqrt(_PRIOR_WEIGHT + len(one.judged))
            one.uncertainty = counted if estimate.spread is None else estimate.spread

    def _is_graded(self, genome: PromptGenome, example: Example) -> bool:
        """Whether the metric applies. It does not if the prompt's examples hold the answer."""
        return bool(self.metric) and example.query not in dict(genome.examples)

    def _metric_for(self, genome: PromptGenome) -> Metric:
        def metric(example: Example, response: str) -> Score:
            if self.metric and self._is_graded(genome, example):
                return self.metric(example, response)
            return Score(math.nan, "")

        return metric

    def _trial(self, candidate: Candidate, example: Example, score: Score) -> Trial:
        response = candidate.response
        trial = Trial(example.query, response, measure_response(response, self.unsafe_patterns))
        value, trial.note = score
        if self._is_graded(candidate.genome, example):
            trial.ungraded = math.isnan(value)
            trial.metric = None if trial.ungraded else value
        return trial


def cases_of(genome: PromptGenome, trials: Sequence[Trial]) -> tuple[str, list[Case]]:
    """A prompt and its responses, as a critic appraises them."""
    text = genome.to_text()
    return text, [Case(text, trial.query, trial.response) for trial in trials]


def _sample(individual: Individual) -> list[Trial]:
    """The trials that fitness is based on: the validation ones, or all if there are none."""
    return [trial for trial in individual.trials if trial.validation] or individual.trials


def _shrunk(judgements: Sequence[tuple[float, float]], prior: float) -> float:
    """The weighted mean of (value, weight) pairs, shrunk toward a prior."""
    total = _PRIOR_WEIGHT * prior + sum(value * weight for value, weight in judgements)
    return total / (_PRIOR_WEIGHT + sum(weight for _, weight in judgements))


def _mean_terms(trials: Sequence[Trial]) -> dict[str, float]:
    names = trials[0].terms if trials else {}
    return {name: fmean(trial.terms[name] for trial in trials) for name in names}
