"""The evidence: the champion against the start, on queries that selection never saw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean

from coachbox.llm.api.answers import CUT_OFF
from coachbox.runlog.errors import RefusedError
from coachbox.runlog.records.ratings import Item, Shown
from coachbox.trainers.errors import TrainingError
from coachbox.trainers.evaluation.examples import Role, evaluated
from coachbox.trainers.evaluation.grades import filled
from coachbox.trainers.evaluation.verdicts import against_the_start
from coachbox.trainers.evolution.actor_critic.candidates import Candidate
from coachbox.trainers.evolution.flow import HybridOptimizationFlow
from coachbox.trainers.evolution.population.genome import PromptGenome
from coachbox.trainers.evolution.rating.rating_requests import RatingRequests, as_feedback, as_shown
from coachbox.trainers.host import RunContext
from coachbox.trainers.tasks import Example


@dataclass(frozen=True)
class HeldOutTest:
    """Nothing that is measured here is learned from."""

    context: RunContext
    flow: HybridOptimizationFlow
    examples: Sequence[Example]
    start: PromptGenome

    def score_start(self) -> None:
        """By the metric, unless an earlier host has."""
        if "baseline" not in self.context.view.scores:
            self._report("baseline", 0, self._scores(self.start), "example")

    def by_metric(self, champion: PromptGenome, step: int) -> None:
        """Score the champion, and say how sure its gain is."""
        before, after = self._scores(self.start), self._scores(champion)
        if self.context.view.scores["baseline"].score != fmean(filled(before)):
            self._report("baseline", 0, before, "example")  # Settings have changed.
        self._conclude(step, before, after, "example")

    def report_validation(self, step: int) -> None:
        """Score the champion without touching the test, from what selection has measured."""
        if not self.flow.metric:
            raise RefusedError("this run has no metric. Your blind comparisons score it at its end")
        champion = self.flow.population.best()
        scores = [trial.grade for trial in champion.trials if trial.validation]
        if not scores:
            raise RefusedError("the champion has no validation score yet. Ask after a generation")
        last = self.context.view.scores.get("periodic")
        if last and (last.step, last.score) == (step, fmean(filled(scores))):
            self.context.log(f"The champion has not changed since it scored {last.score:.2f}")
            return
        self._report("periodic", step, scores, "example", "the validation part")
        self.context.log("The champion was chosen on those, so expect less in the held-out test")

    def has_begun(self, champion: PromptGenome, desk: RatingRequests) -> bool:
        """Whether a person has been asked to compare this champion."""
        return any(ask_id.startswith(_prefix(champion)) for ask_id in desk.items())

    def by_person(
        self,
        champion: PromptGenome,
        step: int,
        count: int,
        desk: RatingRequests,
        undone: Sequence[str],
    ) -> None:
        """Have the two compared blind. The score is the champion's share of the wins."""
        examples, prefix = self.examples[:count], _prefix(champion)
        if champion.id == self.start.id or not examples:
            same = champion.id == self.start.id
            reason = "No prompt did better than the start" if same else "No comparison is planned"
            self.context.log(f"{reason}, so there is nothing to compare.", "warning")
            return
        shares = []
        for number, example in enumerate(examples):
            pair = [self._shown(genome, example) for genome in (champion, self.start)]
            ours, theirs = pair[0].text, pair[1].text
            if ours == theirs or not (ours and theirs):  # It takes no one to judge these.
                shares.append(0.5 if ours == theirs else float(bool(ours)))
                continue
            Random(f"{prefix}{number}").shuffle(pair)
            item = Item(query=example.query, responses=tuple(pair), purpose="test")
            desk.post(item, f"{prefix}{number}")
        self.context.wait_until(lambda: not desk.open, "for the blind test")
        for one in desk.ratings:
            share = as_feedback(one.rating).share_of_a
            if one.ask_id.startswith(prefix) and one.ask_id not in undone and share is not None:
                shares.append(
                    share if one.item.responses[0].prompt_id == champion.id else 1 - share
                )
        if shares:
            rest = [1 - share for share in shares]
            self._report("baseline", 0, rest, "comparison")
            self._conclude(step, rest, shares, "comparison")
        else:
            self.context.log("Every comparison was skipped, so there is no score.", "warning")

    def _shown(self, genome: PromptGenome, example: Example) -> Shown:
        [trial] = self.flow.try_on(genome, [example])
        return as_shown(Candidate(genome, example.query, trial.response))

    def _scores(self, genome: PromptGenome) -> list[float]:
        trials = self.flow.try_on(genome, self.examples)
        ungraded = [trial for trial in trials if trial.metric is None]
        if len(ungraded) == len(trials):
            raise TrainingError(f"No test response could be scored. {trials[0].note}")
        if ungraded:
            count, why = len(ungraded), ungraded[0].note
            self.context.log(f"{count} test responses could not be scored: {why}.", "warning")
        for note, count in Counter(trial.note for trial in trials if not trial.response).items():
            advice = " max_response_tokens may be too low." if CUT_OFF in note else ""
            self.context.log(f"{count} test responses score 0. {note}{advice}", "warning")
        return [trial.grade for trial in trials]

    def _report(
        self, role: Role, step: int, scores: Sequence[float], unit: str, part: str = "the test part"
    ) -> None:
        self.context.emit(evaluated(role, step, scores, unit, part))

    def _conclude(self, step: int, before: list[float], after: list[float], unit: str) -> None:
        self.context.emit(evaluated("final", step, after, unit, start=before))
        self.context.log(against_the_start("the champion", before, after))


def _prefix(champion: PromptGenome) -> str:
    return f"test-{champion.id}-"
