"""Random search over rules, as a hosted trainer."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs.search import SearchConfig
from coachbox.envs import create_env
from coachbox.runlog import events
from coachbox.runlog.stopwatch import LEARNING, spent_on
from coachbox.runlog.team import Version
from coachbox.runlog.view import SCORE
from coachbox.trainers.devices import start_jax
from coachbox.trainers.host import RefusedError, RunContext
from coachbox.trainers.policies import roster
from coachbox.trainers.policies.arena import Arena
from coachbox.trainers.policies.gate import judge
from coachbox.trainers.policies.monitor import Monitor
from coachbox.trainers.policies.policy import PolicyFactory
from coachbox.trainers.policies.rule_table import RulePolicy
from coachbox.trainers.policies.rules import (
    RuleError,
    Rules,
    as_lines,
    briefing_of,
    idle_rules,
    parse_rules,
)
from coachbox.trainers.policies.team_trainer import TeamTrainer, rules_of
from coachbox.trainers.search.mutation import Mutator, simplifications

_CHARTS = ("charts/episodic_return", SCORE, "search/rules", "search/gain")
_LANES = 128
"""Episodes that are played at once."""
_FINALISTS = 8
_MUTATION, _SCREEN, _FINAL, _CREDIT, _GATE = range(5)


class SearchTrainer(TeamTrainer):
    """Mutates the rules in force, and keeps the best mutation if it passes the gate."""

    def __init__(self, config: SearchConfig, context: RunContext) -> None:
        self._config = config
        start_jax(config.device, partial(context.log, level="warning"))
        env = create_env(config.env)
        self._spec = env.spec
        at_once = max(1, _LANES // config.screen_episodes)
        self._screen = Arena(env, config.screen_episodes, at_once, context.check)
        self._arena = Arena(env, _LANES, check=context.check)
        self._monitor = Monitor(context, config.env)
        still = as_lines(idle_rules(env.spec))
        texts = dict.fromkeys(briefing_of(env.spec).agent_names, "\n".join(still))
        team = roster.starting_team(texts, shared=True, edits=("rewrite", "freeze", "rollback"))
        self._begin(config, context, roster.with_rules(team, 0, still), config.num_iterations)

    def prepare(self) -> None:
        self._context.emit(
            events.Planned(
                total_steps=max(self.steps, self._config.num_iterations),
                subject=f"rules by random search on {self._config.env_id} "
                f"({self._spec.num_agents} agents)",
                charts=_CHARTS,
                unit="round",
            )
        )
        self._context.show_team(self.team)
        self._monitor.show_if_due(self._player(), self.steps)
        still = partial(RulePolicy, [idle_rules(self._spec)] * self._spec.num_agents)
        self._monitor.score_baseline(still, self._config.score_episodes)

    @spent_on(LEARNING)
    def step(self) -> None:
        groups = roster.groups_of(self.team)
        metrics = self._improve(groups[self.steps % len(groups)]) if groups else {}
        self._state = self._state.model_copy(update={"steps": self.steps + 1})
        self._context.report(self.steps, metrics)
        self._monitor.show_if_due(self._player(), self.steps)
        if self.steps % self._config.eval_interval == 0 and not self.done:
            self.evaluate()

    def adjust(self, config: SearchConfig) -> None:
        self._config = self._saved_config = config

    def evaluate(self) -> None:
        rules = rules_of(self.team, self._spec)
        count = self._config.eval_episodes
        self._monitor.score_on_request(self.steps, self._player(), count, rules)

    def finish(self) -> None:
        self._monitor.conclude(self._player(), self.steps, self._config.score_episodes)

    def close(self) -> None:
        """Nothing is held."""

    def _improve(self, group: tuple[str, ...]) -> dict[str, float]:
        """One round for the agents that share one list of rules."""
        agents, team = self.team.agents, rules_of(self.team, self._spec)

        def returns(arena: Arena, candidates: Sequence[Rules], purpose: int) -> NDArray[Any]:
            teams = [[*(team | dict.fromkeys(group, rules)).values()] for rules in candidates]
            return arena.returns(teams, self._seed(purpose))

        current = team[group[0]]
        mutator = Mutator(self._spec, self._config.max_rules, Random(self._seed(_MUTATION)))
        candidates = [
            *dict.fromkeys(mutator.mutate(current) for _ in range(self._config.candidates))
        ]
        finalists = _most_promising(
            candidates, returns(self._screen, [current, *candidates], _SCREEN)
        )
        best = _best_and_simplest(finalists, partial(returns, self._arena, purpose=_FINAL))
        batches = range(math.ceil(self._config.gate_episodes / _LANES))
        verdict = judge(
            *np.hstack([returns(self._arena, [current, best], _GATE + n) for n in batches])
        )

        if verdict.kept:
            lines = as_lines(best)
            credit = self._arena.credit(
                [*(team | dict.fromkeys(group, best)).values()], self._seed(_CREDIT)
            )
            if self.team.agents == agents:  # Or a person has changed what was being improved.
                version = Version(
                    step=self.steps + 1,
                    agents=group,
                    source="search",
                    text="\n".join(lines),
                    rules=lines,
                    verdict=verdict,
                )
                self._set_team(roster.with_credit(roster.with_version(self.team, version), credit))
                self._context.log(f"Round {self.steps + 1} {verdict}: {'; '.join(lines)}")
        return {
            "charts/episodic_return": verdict.after if verdict.kept else verdict.before,
            "search/rules": len(best if verdict.kept else current),
            "search/gain": verdict.after - verdict.before,
        }

    def _player(self) -> PolicyFactory:
        return partial(RulePolicy, list(rules_of(self.team, self._spec).values()))

    def _read_rules(self, text: str) -> tuple[str, ...]:
        try:
            return as_lines(parse_rules(text.splitlines(), self._spec))
        except RuleError as error:
            raise RefusedError(str(error)) from None


def _most_promising(candidates: Sequence[Rules], returns: NDArray[Any]) -> list[Rules]:
    """The best few, given their returns after those of the rules in force.

    Many mutations change nothing that matters, and would crowd the others out.
    """
    different = np.any(returns[1:] != returns[0], axis=1)
    order = np.lexsort((-returns[1:].mean(axis=1), ~different))
    return [candidates[place] for place in order[:_FINALISTS]]


def _best_and_simplest(
    finalists: Sequence[Rules], returns: Callable[[Sequence[Rules]], NDArray[Any]]
) -> Rules:
    """The best finalist, without the rules and conditions that earn it nothing."""
    means = returns(finalists).mean(axis=1)
    best, score = finalists[int(means.argmax())], means.max()
    while simpler := list(simplifications(best)):
        means = returns(simpler).mean(axis=1)
        if means.max() < score:
            break
        best, score = simpler[int(means.argmax())], means.max()
    return best
