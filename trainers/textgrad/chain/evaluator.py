"""Measuring a chain's texts on the three parts of its data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from coachbox.llm.api.answers import CUT_OFF
from coachbox.trainers.errors import TrainingError
from coachbox.trainers.evaluation.examples import Role, evaluated
from coachbox.trainers.evaluation.grades import filled
from coachbox.trainers.evaluation.verdicts import against_the_start
from coachbox.trainers.host import RunContext
from coachbox.trainers.tasks import Example, Metric, Splits
from coachbox.trainers.textgrad.chain.answering import Chain, ChainResult
from coachbox.trainers.textgrad.log import TrainingLog

Scores = NDArray[np.float64]
"""One for each example, and NaN where the metric could not tell."""

_BATCH = 8


class ChainEvaluator:
    """Training examples teach, validation examples gate, and test examples only ever score."""

    def __init__(self, chain: Chain, metric: Metric, splits: Splits, context: RunContext) -> None:
        self._chain, self._metric, self._splits, self._context = chain, metric, splits, context
        self._log = TrainingLog(chain.config.log_level, context)
        self._warned: set[str] = set()

    def lessons(self, texts: Mapping[str, str], seed: int) -> tuple[list[ChainResult], float]:
        """Graded training attempts, worst first, and the score of all that were made.

        Only a good chain's failures take a search.
        """
        config, train = self._chain.config, self._splits.train
        examples = Random(seed).sample(train, min(config.episodes_for_evidence, len(train)))
        attempts: list[ChainResult] = []
        for start in range(0, len(examples), _BATCH):
            attempts += self._attempts(texts, examples[start : start + _BATCH], str(seed))
            if (scores_of(attempts) < 1).sum() >= config.trajectories_per_iteration:
                break
        score = fmean(filled(self._require_some(scores_of(attempts), "training")))
        graded = (one for one in attempts if one.score)
        return sorted(graded, key=lambda one: scores_of([one])[0]), score

    def validation(self, texts: Mapping[str, str]) -> Scores:
        """Always on the same examples and samples, so that two chains' scores are paired."""
        return scores_of(self._attempts(texts, self._splits.validation))

    def credit(self, texts: Mapping[str, str]) -> list[float | None]:
        """For each agent, the validation score that the chain loses without it."""
        whole, credit = self.validation(texts), []
        for agent in texts:
            without = self.validation({name: texts[name] for name in texts if name != agent})
            lost = np.nan_to_num(whole) - np.nan_to_num(without)
            credit.append(None if np.isnan(whole - without).all() else float(lost.mean()))
        return credit

    def report_validation(self, texts: Mapping[str, str], step: int) -> None:
        """Score the present texts, and leave the test unseen."""
        scores = self._require_some(self.validation(texts), "validation")
        self._context.emit(evaluated("periodic", step, scores, part="the validation part"))

    def report_test(
        self, role: Role, texts: Mapping[str, str], step: int, start: list[float] | None = None
    ) -> list[float]:
        """Score texts on the test part. A baseline that is known and still holds is not retold."""
        scores = self._require_some(scores_of(self._attempts(texts, self._splits.test)), "test")
        event = evaluated(role, step, scores, start=start)
        known = self._context.view.scores.get("baseline") if role == "baseline" else None
        if known is None or (known.score, known.count) != (event.score, event.count):
            self._context.emit(event)
        return scores

    def conclude(self, start: Mapping[str, str], texts: Mapping[str, str], step: int) -> None:
        """Score the result. The start costs calls again only if the model has changed."""
        before = self.report_test("baseline", start, 0)
        after = self.report_test("final", texts, step, before)
        if texts != start:
            self._context.log(against_the_start("the chain", before, after))

    def _attempts(
        self, texts: Mapping[str, str], examples: Sequence[Example], draw: str = ""
    ) -> list[ChainResult]:
        attempts = self._chain.attempts(texts, examples, self._metric, draw)
        problems = Counter(
            (f"replies of {agent} were {reply.problem}", reply.problem)
            for attempt in attempts
            for agent, reply in attempt.replies.items()
            if reply.problem
        )
        problems.update(("examples could not be scored", "") for one in attempts if not one.score)
        for (what, problem), count in problems.items():
            if what not in self._warned:
                self._warned.add(what)
                advice = " max_response_tokens may be too low." * (problem == CUT_OFF)
                self._log.warn(f"{count} of {len(attempts)} {what}.{advice}")
        return attempts

    def _require_some(self, scores: Scores, part: str) -> list[float]:
        if np.isnan(scores).all():
            raise TrainingError(
                f"The metric could score none of the {part} examples; the log says why. Mend it, "
                "or choose a model or a judge (textgrad_llm_config) that can do more, and resume."
            )
        return list(map(float, scores))


def scores_of(attempts: Sequence[ChainResult]) -> Scores:
    """Each attempt's score."""
    return np.array([one.score.value if one.score else np.nan for one in attempts])
