"""Distillation, as a hosted trainer."""

from functools import partial

import numpy as np

from coachbox.configs.schemas.distill import DistillConfig
from coachbox.trainers.devices import start_jax
from coachbox.trainers.distill.proposals import Proposer
from coachbox.trainers.distill.teacher import checked_spec, kept_teacher
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.rules.english import as_english, read_english
from coachbox.trainers.policies.rules.language import Rules, as_lines
from coachbox.trainers.policies.rules.startup import device_for_rules
from coachbox.trainers.policies.rules.trainer import RuleTrainer
from coachbox.trainers.policies.rules.tuning import Tuner
from coachbox.trainers.policies.rules.visits import Visits
from coachbox.trainers.policies.teams.team_changes import TextAndRules
from coachbox.trainers.trust import require_trust

_LESSONS = 3
_MEMORY_WARNING = (
    "The teacher has a memory, and rules know only the last step. They may fall far short of it."
)


class DistillTrainer(RuleTrainer):
    """Proposes rules from a teacher's behaviour, and keeps those that earn the best return."""

    _subject = "from a network"
    _shown: Visits
    """The teacher's own play in the latest round."""

    def __init__(self, config: DistillConfig, context: RunContext) -> None:
        warn = partial(context.log, level="warning")
        start_jax(device_for_rules(config.device), warn)
        self._teacher = kept_teacher(config.teacher, context.run, warn)
        require_trust(self._teacher.code, config.teacher, "use `coachbox distill`")
        self._episodes_per_round = config.lesson_episodes
        super().__init__(config, context, checked_spec(config.env, self._teacher))

    def prepare(self) -> None:
        super().prepare()
        self._monitor.score_baseline(self._teacher.create, self._config.score_episodes, "teacher")

    def finish(self) -> None:
        super().finish()
        for text in dict.fromkeys(self.team.texts.values()):
            self._context.log(text)

    def _propose(self, tuner: Tuner, start: Rules, seed: int) -> list[Rules]:
        """Fit rules to the teacher, let the best play, ask the teacher there too, and fit again.

        That is DAgger (Ross, Gordon and Bagnell, 2011): rules err where the teacher never goes.
        """
        config, count = self._config, self._episodes_per_round
        teacher = self._teacher.create(self._spec)
        self._shown = tuner.record(tuner.recorder(teacher), count)
        shown, student, found = [self._shown], tuner.current, list[Rules]()
        for lesson in range(_LESSONS if len(self._shown) else 0):
            recorder = tuner.recorder(student, teacher)
            shown += filter(len, [tuner.record(recorder, count)])
            if recorder.teacher_remembers and not (self.steps or lesson):
                self._context.log(_MEMORY_WARNING, "warning")
            proposer = Proposer(shown, seed + lesson, with_changes=recorder.teacher_remembers)
            share = max(1, config.candidates // _LESSONS)
            fitted = proposer.propose(start, share, config.max_rules, self._context.check)
            if not fitted:
                break
            means = tuner.returns(fitted, config.screen_episodes).mean(axis=1)
            best = [fitted[place] for place in np.argsort(-means)[: config.finalists]]
            student, found = best[0], found + best
        return found

    def _remark_on(self, rules: Rules) -> str:
        shown = self._shown
        fired, alike = shown.fired(rules), shown.agreement(shown.decisions(rules))
        shares = ", ".join(f"{np.mean(fired == place):.0%}" for place in range(len(rules)))
        return (
            f"In the teacher's own episodes, these rules act {alike.mean():.0%} like it. "
            f"Share of the decisions, line by line: {shares}."
        )

    def _text_of(self, rules: Rules) -> str:
        return as_english(rules, self._spec)

    def _read_rewrite(self, text: str) -> TextAndRules:
        """Write the text anew from its rules, so that the two agree."""
        rules = read_english(text, self._spec)
        return self._text_of(rules), as_lines(rules)
