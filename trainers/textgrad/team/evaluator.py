"""Measuring a team's texts: by their rules if they are compiled, and else by the model's play."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.runlog.records.team import Team, Version
from coachbox.runlog.stopwatch import ENVIRONMENT, spent_on
from coachbox.trainers.policies.rules.english import as_english
from coachbox.trainers.policies.rules.evaluators import RuleEvaluator
from coachbox.trainers.policies.rules.language import as_lines, idle_rules
from coachbox.trainers.policies.rules.startup import rule_evaluator
from coachbox.trainers.policies.rules.tuning import Tuner
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.textgrad.prompts.text import figure
from coachbox.trainers.textgrad.team.episodes.generator import EpisodeGenerator

_ROUNDING_LOSS = 0.002
"""The share of the gain over doing nothing that rounder numbers may cost."""


class TeamEvaluator:
    """Compiles, tunes and measures texts, as far as `agent_type` allows."""

    def __init__(self, generator: EpisodeGenerator, check: Callable[[], None]) -> None:
        self._generator = generator
        self._config = config = generator.config
        self._compiler = generator.compiler
        self._evaluator: RuleEvaluator | None = None
        if config.agent_type == "compiled":
            self._evaluator = rule_evaluator(config.env, generator.spec, check)

    def close(self) -> None:
        if self._evaluator:
            self._evaluator.close()

    def compile_in_force(self, team: Team) -> list[Version]:
        """The versions in force that lacked rules, after `compiled`."""
        if not self._evaluator:
            return []
        self._compiler.recall(team)
        in_force = [team.versions[n] for n in sorted({agent.version for agent in team.agents})]
        return self.compiled(team, [version for version in in_force if version.rules is None])

    def with_credit(self, team: Team, seed: int) -> Team:
        """The team, with what each agent contributes if that can be measured without a model."""
        if not self._evaluator or len(team.agents) == 1:
            return team
        rules = self._generator.rules(team.texts)
        credit = self._evaluator.credit(rules, seed, self._config.episodes_for_gate)
        return team_changes.with_credit(team, credit)

    def compiled(self, team: Team, versions: Sequence[Version]) -> list[Version]:
        """The versions with their rules. One that does not compile is not `kept`."""
        if not self._evaluator:
            return list(versions)
        usable = [version for version in versions if version.kept]
        problems = self._compiler.compile_all(
            (team_changes.label_of(version.agents, team), version.text) for version in usable
        )
        results = [
            version.model_copy(
                update={"kept": False, "remark": f"it could not be compiled: {problem}"}
                if (problem := problems.get(version.text))
                else {"rules": as_lines(self._compiler.rules[version.text])}
            )
            for version in usable
        ]
        return results + [version for version in versions if not version.kept]

    def tuned(self, team: Team, versions: Sequence[Version], seed: int) -> list[Version]:
        """Compiled versions with their numbers tuned and rounded, and their texts written anew."""
        if not self._evaluator:
            return list(versions)
        rules = dict(zip(team.texts, self._generator.rules(team.texts), strict=True))
        steps = self._config.tune_steps // max(1, sum(version.kept for version in versions))
        return [
            self._tuned(Tuner(self._evaluator, rules, one.agents, seed), one, steps)
            if one.kept
            else one
            for one in versions
        ]

    def _tuned(self, tuner: Tuner, version: Version, steps: int) -> Version:
        written, spec = self._compiler.rules[version.text], self._generator.spec
        if (rules := tuner.tuned(written, steps)) == written:
            return version
        count = 2 * tuner.evaluator.batch
        idle, before, after = tuner.returns([idle_rules(spec), written, rules], count).mean(axis=1)
        rules = tuner.rounded(rules, _ROUNDING_LOSS * abs(after - idle))
        text, lines = as_english(rules, spec), as_lines(rules)
        self._compiler.rules[text] = rules
        remark = (
            f"Tuning its numbers took the return from {figure(before)} to {figure(after)}. It was "
            f"written as: {'; '.join(as_lines(written))}"
        )
        return version.model_copy(update={"text": text, "rules": lines, "remark": remark})

    def returns(self, texts: Mapping[str, str], seed: int) -> NDArray[Any]:
        """The returns of these texts for the gate, from starts that depend on the seed alone."""
        if self._evaluator:
            rules, count = self._generator.rules(texts), self._config.episodes_for_gate
            return np.asarray(self._evaluator.returns([rules], seed, count)[0])
        seeds = self._generator.training_seeds(self._config.episodes_for_gate, seed, 1)
        with spent_on(ENVIRONMENT):
            return np.array([one.total_return for one in self._generator.episodes(texts, seeds)])
