"""Measuring a team's texts: by their rules if they are compiled, and else by the model's play."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.envs import create_env, is_jax_env
from coachbox.runlog.records.team import Team, Version
from coachbox.runlog.stopwatch import ENVIRONMENT, spent_on
from coachbox.trainers.evaluation.gate import gated
from coachbox.trainers.policies.rules.arena import AnyArena, Arena, HostArena
from coachbox.trainers.policies.rules.language import as_lines
from coachbox.trainers.policies.teams import roster
from coachbox.trainers.textgrad.team.episodes.generator import EpisodeGenerator


class TeamEvaluator:
    """Compiles texts, gates rewrites and measures credit, as far as `agent_type` allows."""

    def __init__(self, generator: EpisodeGenerator, check: Callable[[], None]) -> None:
        self._generator = generator
        self._config = config = generator.config
        self._compiler = generator.compiler
        self._arena: AnyArena | None = None
        if config.agent_type == "compiled" and is_jax_env(config.env):
            self._arena = Arena(create_env(config.env), config.episodes_for_gate, check=check)
        elif config.agent_type == "compiled":
            self._arena = HostArena(config.env, generator.spec, config.episodes_for_gate, check)

    def compile_in_force(self, team: Team) -> dict[int, tuple[str, ...] | str]:
        """Compile the versions in force that lack rules. By number: the rules, or why not."""
        if not self._arena:
            return {}
        self._compiler.recall(team)
        pending = [team.versions[n] for n in sorted({agent.version for agent in team.agents})]
        pending = [version for version in pending if version.rules is None]
        return dict(zip((v.number for v in pending), self._compile(pending, team), strict=True))

    def with_credit(self, team: Team, seed: int) -> Team:
        """The team, with what each agent contributes if that can be measured without a model."""
        if not self._arena or len(team.agents) == 1:
            return team
        rules = self._generator.rules(roster.texts_of(team))
        return roster.with_credit(team, self._arena.credit(rules, seed))

    def compiled(self, team: Team, rewrites: Sequence[Version]) -> list[Version]:
        """The rewrites with their rules. One that does not compile is not `kept`."""
        if not self._arena:
            return list(rewrites)
        usable = [version for version in rewrites if version.kept]
        results = [
            version.model_copy(
                update={"kept": False, "remark": f"it could not be compiled: {result}"}
                if isinstance(result, str)
                else {"rules": result}
            )
            for version, result in zip(usable, self._compile(usable, team), strict=True)
        ]
        return results + [version for version in rewrites if not version.kept]

    def gated(self, team: Team, rewrites: Sequence[Version], seed: int) -> list[Version]:
        """The rewrites with their verdicts, from starts that depend on the seed alone."""
        measure = partial(self._returns, seed=seed)
        return gated(team, rewrites, measure, seed, self._config.singles_for_gate)

    def _returns(self, texts: Mapping[str, str], seed: int) -> NDArray[Any]:
        if self._arena:
            return np.asarray(self._arena.returns([self._generator.rules(texts)], seed)[0])
        seeds = self._generator.training_seeds(self._config.episodes_for_gate, seed, 1)
        with spent_on(ENVIRONMENT):
            return np.array([one.total_return for one in self._generator.episodes(texts, seeds)])

    def _compile(self, versions: Sequence[Version], team: Team) -> list[tuple[str, ...] | str]:
        texts = [(roster.label_of(version.agents, team), version.text) for version in versions]
        results = self._compiler.compile_all(texts)
        return [one if isinstance(one, str) else as_lines(one) for one in results]
