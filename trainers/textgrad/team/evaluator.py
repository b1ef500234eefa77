"""Measuring a team's texts: by their rules if they are compiled, and else by the model's play."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.runlog.records.team import Team, Version
from coachbox.runlog.stopwatch import ENVIRONMENT, spent_on
from coachbox.trainers.policies.rules.evaluators import RuleEvaluator, rule_evaluator
from coachbox.trainers.policies.rules.language import as_lines
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.textgrad.team.episodes.generator import EpisodeGenerator


class TeamEvaluator:
    """Compiles texts, and measures their returns and credit, as far as `agent_type` allows."""

    def __init__(self, generator: EpisodeGenerator, check: Callable[[], None]) -> None:
        self._generator = generator
        self._config = config = generator.config
        self._compiler = generator.compiler
        self._evaluator: RuleEvaluator | None = None
        if config.agent_type == "compiled":
            episodes = config.episodes_for_gate
            self._evaluator = rule_evaluator(config.env, generator.spec, episodes, check)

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
        return team_changes.with_credit(team, self._evaluator.credit(rules, seed))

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

    def returns(self, texts: Mapping[str, str], seed: int) -> NDArray[Any]:
        """The returns of these texts for the gate, from starts that depend on the seed alone."""
        if self._evaluator:
            return np.asarray(self._evaluator.returns([self._generator.rules(texts)], seed)[0])
        seeds = self._generator.training_seeds(self._config.episodes_for_gate, seed, 1)
        with spent_on(ENVIRONMENT):
            return np.array([one.total_return for one in self._generator.episodes(texts, seeds)])
