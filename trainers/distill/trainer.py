"""Distillation, as a hosted trainer."""

from functools import partial

import numpy as np

from coachbox.configs.schemas.distill import DistillConfig
from coachbox.runlog.stopwatch import ENVIRONMENT, spent_on
from coachbox.trainers.devices import start_jax
from coachbox.trainers.distill.demonstrations import StepDemonstrations, TeacherRecorder
from coachbox.trainers.distill.proposals import Proposer
from coachbox.trainers.distill.teacher import checked_spec, kept_teacher
from coachbox.trainers.distill.vocabulary import Vocabulary
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.rules.english import as_english, read_english
from coachbox.trainers.policies.rules.evaluators import training_seeds
from coachbox.trainers.policies.rules.language import Rules, as_lines
from coachbox.trainers.policies.rules.trainer import RuleTrainer
from coachbox.trainers.policies.teams.team_changes import TextAndRules
from coachbox.trainers.trust import require_trust


class DistillTrainer(RuleTrainer):
    """Proposes rules from a teacher's behaviour, and keeps those that earn the best return."""

    _subject = "from a network"
    _shown: tuple[Vocabulary, StepDemonstrations]
    """The teacher's own play in the latest round."""

    def __init__(self, config: DistillConfig, context: RunContext) -> None:
        warn = partial(context.log, level="warning")
        start_jax(config.device, warn)
        self._teacher = kept_teacher(config.teacher, context.run, warn)
        require_trust(self._teacher.code, config.teacher, "use `coachbox distill`")
        self._condition_cost = config.condition_cost
        self._episodes_per_round = config.lesson_episodes
        super().__init__(config, context, checked_spec(config.env, self._teacher))

    def prepare(self) -> None:
        super().prepare()
        self._monitor.score_baseline(self._teacher.create, self._config.score_episodes, "teacher")

    def finish(self) -> None:
        super().finish()
        for text in dict.fromkeys(self.team.texts.values()):
            self._context.log(text)

    def _propose(self, group: tuple[str, ...], current: Rules, seed: int) -> list[Rules]:
        demonstrations = self._demonstrations(group, seed)
        if not all(len(shown.actions) for shown in demonstrations):  # These agents never took part.
            return []
        vocabulary = Vocabulary(self._spec, demonstrations[0].observations)
        self._shown = vocabulary, demonstrations[0]
        return Proposer(vocabulary, demonstrations, seed).propose(
            current, self._config.candidates, self._config.max_rules, self._context.check
        )

    @spent_on(ENVIRONMENT)
    def _demonstrations(self, group: tuple[str, ...], seed: int) -> list[StepDemonstrations]:
        teacher, student = self._teacher.create(self._spec), self._player()(self._spec)
        agents = np.array([agent.name in group for agent in self.team.agents])
        recorders = [TeacherRecorder(teacher, agents, player) for player in (None, student)]
        seeds = training_seeds(seed, self._episodes_per_round)
        demonstrations = [
            recorder.record(self._config.env, seeds, self._context.check) for recorder in recorders
        ]
        if recorders[0].teacher_remembers and not self.steps:
            self._context.log(
                "The teacher has a memory, and rules have none. They may fall far short of it.",
                "warning",
            )
        return demonstrations

    def _remark_on(self, rules: Rules) -> str:
        vocabulary, shown = self._shown
        fired, alike = vocabulary.compare(rules, *shown)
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
