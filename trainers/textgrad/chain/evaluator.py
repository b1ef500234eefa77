"""Measuring a chain's texts on the three parts of its data."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coachbox.llm import Reply
from coachbox.llm.api.answers import CUT_OFF
from coachbox.trainers.errors import TrainingError
from coachbox.trainers.evaluation.examples import evaluated, report_baseline, score_examples
from coachbox.trainers.evaluation.verdicts import against_the_start, filled
from coachbox.trainers.host import RunContext
from coachbox.trainers.tasks import Example
from coachbox.trainers.tasks.datasets.splits import Splits
from coachbox.trainers.tasks.metrics.scores import Metric, Score
from coachbox.trainers.textgrad.chain.answering import Chain
from coachbox.trainers.textgrad.log import TrainingLog

Scores = NDArray[np.float64]
"""One for each example, and NaN where the metric could not tell."""

_BATCH = 8


class ScoredPass(NamedTuple):
    """A chain's replies to one example, and their score."""

    example: Example
    replies: dict[str, Reply]
    score: Score
    draw: str

    @property
    def is_graded(self) -> bool:
        return not math.isnan(self.score.value)


class ChainEvaluator:
    """Scores texts: on the training part for the critic, validation for the gate, and the test."""

    def __init__(self, chain: Chain, metric: Metric, splits: Splits, context: RunContext) -> None:
        self._chain, self._metric, self._splits, self._context = chain, metric, splits, context
        self._log = TrainingLog(chain.config.log_level, context)
        self._warned: set[str] = set()

    def find_failures(self, texts: Mapping[str, str], seed: int) -> tuple[list[ScoredPass], float]:
        """Answer training examples until enough have failed.

        Returns the graded attempts, worst first, and the mean score of all attempts.
        """
        config, train = self._chain.config, self._splits.train
        examples = Random(seed).sample(train, min(config.episodes_for_evidence, len(train)))
        attempts: list[ScoredPass] = []
        for start in range(0, len(examples), _BATCH):
            attempts += self._attempts(texts, examples[start : start + _BATCH], str(seed))
            if sum(one.score.value < 1 for one in attempts) >= config.trajectories_per_iteration:
                break
        graded = sorted((one for one in attempts if one.is_graded), key=lambda x: x.score.value)
        return graded, fmean(filled(_scores_of(attempts, "training")))

    def validation(self, texts: Mapping[str, str]) -> Scores:
        """Score texts on the same examples and samples each time, so that scores are paired."""
        return np.array([one.score.value for one in self._attempts(texts, self._splits.validation)])

    def credit(self, texts: Mapping[str, str]) -> list[float | None]:
        """For each agent, the validation score that the chain loses without it."""
        whole, credit = self.validation(texts), []
        for agent in texts:
            without = self.validation({name: texts[name] for name in texts if name != agent})
            lost = np.nan_to_num(whole) - np.nan_to_num(without)
            credit.append(None if np.isnan(whole - without).all() else float(lost.mean()))
        return credit

    def report_validation(self, texts: Mapping[str, str], step: int) -> None:
        """Report a score from the validation part, which leaves the test unseen."""
        scores = _scores_of(self._attempts(texts, self._splits.validation), "validation")
        self._context.emit(evaluated("periodic", step, scores, part="the validation part"))

    def test(self, texts: Mapping[str, str]) -> list[float]:
        """Score texts on the test part."""
        return _scores_of(self._attempts(texts, self._splits.test), "test")

    def conclude(self, start: Mapping[str, str], texts: Mapping[str, str], step: int) -> None:
        """Report the final score. The start costs calls again only if the model has changed."""
        report_baseline(self._context, before := self.test(start))
        after = self.test(texts)
        self._context.emit(evaluated("final", step, after, start=before))
        if texts != start:
            self._context.log(against_the_start("the chain", before, after))

    def _attempts(
        self, texts: Mapping[str, str], examples: Sequence[Example], draw: str = ""
    ) -> list[ScoredPass]:
        client = self._chain.actor
        scored = score_examples(
            lambda example: self._chain.respond(texts, example.query, draw),
            examples,
            self._metric,
            threads=client.config.max_concurrency,
            check=client.account.check,
        )
        attempts = [
            ScoredPass(example, replies.by_agent, score, draw)
            for example, (replies, score) in zip(examples, scored, strict=True)
        ]
        self._warn_of_problems(attempts)
        return attempts

    def _warn_of_problems(self, attempts: Sequence[ScoredPass]) -> None:
        """Warn of unusable replies and missing grades, once for each kind."""
        problems = Counter(
            f"replies of {agent} were {reply.problem}"
            for attempt in attempts
            for agent, reply in attempt.replies.items()
            if reply.problem
        )
        problems.update("examples could not be scored" for one in attempts if not one.is_graded)
        for what, count in problems.items():
            if what not in self._warned:
                self._warned.add(what)
                advice = " max_response_tokens may be too low." if what.endswith(CUT_OFF) else ""
                self._log.warn(f"{count} of {len(attempts)} {what}.{advice}")


def _scores_of(attempts: Sequence[ScoredPass], part: str) -> list[float]:
    """Each attempt's score. Raises `TrainingError` if none has one."""
    if not any(one.is_graded for one in attempts):
        raise TrainingError(
            f"The metric could score none of the {part} examples; the log says why. Mend it, "
            "or choose a model or a judge (textgrad_llm_config) that can do more, and resume."
        )
    return [one.score.value for one in attempts]
