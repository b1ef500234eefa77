"""Training rules in rounds: propose candidates, measure them, and keep the best."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs.schemas.search import RoundsConfig
from coachbox.envs import EnvSpec, is_jax_env
from coachbox.runlog.reading.view import SCORE
from coachbox.runlog.records import events
from coachbox.runlog.records.team import Verdict, Version
from coachbox.runlog.stopwatch import LEARNING, spent_on
from coachbox.trainers.evaluation.monitor import Monitor
from coachbox.trainers.evaluation.verdicts import judge
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.policy import PolicyFactory
from coachbox.trainers.policies.rules.evaluators import RuleEvaluator, rule_evaluator
from coachbox.trainers.policies.rules.language import (
    Rules,
    as_lines,
    briefing_of,
    idle_rules,
    parse_rules,
)
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.policies.teams.trainer import TeamTrainer, rules_of
from coachbox.trainers.registry import Trainer

_JAX_BATCH, _HOST_BATCH = 128, 16
"""Episodes that are played at once."""
_PROPOSAL, _SCREEN, _FINAL, _CREDIT, _GATE = range(5)
"""The purposes for which a round draws a seed."""


class RuleTrainer(TeamTrainer, Trainer):
    """Screens what `_propose` gives, and keeps the best if it passes the gate."""

    _config: RoundsConfig
    _subject: str
    """Where the rules come from, as in `rules by random search`."""
    _condition_cost = 0.0
    """What each condition must earn, as a share of what rules earn over doing nothing."""

    def __init__(self, config: RoundsConfig, context: RunContext, spec: EnvSpec) -> None:
        self._config = config
        self._spec = spec
        env, few, check = config.env, config.screen_episodes, context.check
        self._screen = rule_evaluator(env, spec, few, check, teams=max(1, _JAX_BATCH // few))
        batch = _JAX_BATCH if is_jax_env(env) else _HOST_BATCH
        self._evaluator = rule_evaluator(env, spec, batch, check)
        self._monitor = Monitor(context, config.env)
        idle = idle_rules(spec)
        texts = dict.fromkeys(briefing_of(spec).agent_names, self._text_of(idle))
        edits = ("rewrite", "freeze", "rollback")
        team = team_changes.starting_team(texts, shared=True, edits=edits)
        self._begin(context, team_changes.with_rules(team, 0, as_lines(idle)))

    @abstractmethod
    def _propose(self, group: tuple[str, ...], current: Rules, seed: int) -> Sequence[Rules]:
        """Candidates to replace the rules that these agents share."""

    def _text_of(self, rules: Rules) -> str:
        return "\n".join(as_lines(rules))

    def _remark_on(self, rules: Rules) -> str:
        """A note for the history on the candidate that has just won."""
        return ""

    def prepare(self) -> None:
        name, agents = self._config.trainer, self._spec.num_agents
        env = self._config.env_id
        env = Path(env).name if self._config.env.code else env
        size = f" ({agents} agents)" if agents > 1 else ""
        self._context.emit(
            events.Planned(
                total_steps=max(self.steps, self._config.num_iterations),
                subject=f"rules {self._subject} on {env}{size}",
                charts=("charts/episodic_return", SCORE, f"{name}/rules", f"{name}/gain"),
                unit="round",
            )
        )
        self._context.publish(self.team)
        self._monitor.show_if_due(self._player(), self.steps)
        idle = partial(RulePolicy, [idle_rules(self._spec)] * agents)
        self._monitor.score_baseline(idle, self._config.score_episodes)

    @spent_on(LEARNING)
    def step(self) -> None:
        groups = team_changes.groups_of(self.team)
        metrics = self._improve(groups[self.steps % len(groups)]) if groups else {}
        self.steps += 1
        self._context.report(self.steps, metrics)
        self._monitor.show_if_due(self._player(), self.steps)
        if self.steps % self._config.eval_interval == 0 and not self.done:
            self.evaluate()

    def evaluate(self) -> None:
        rules = rules_of(self.team, self._spec)
        count = self._config.eval_episodes
        self._monitor.score_on_request(self.steps, self._player(), count, rules)

    def finish(self) -> None:
        self._monitor.conclude(self._player(), self.steps, self._config.score_episodes)

    def _improve(self, group: tuple[str, ...]) -> dict[str, float]:
        """One round for the agents that share one list of rules."""
        agents, team = self.team.agents, rules_of(self.team, self._spec)

        def returns(
            evaluator: RuleEvaluator, candidates: Sequence[Rules], purpose: int
        ) -> NDArray[Any]:
            teams = [[*(team | dict.fromkeys(group, rules)).values()] for rules in candidates]
            return evaluator.returns(teams, self._seed(purpose))

        current = team[group[0]]
        candidates = [*dict.fromkeys(self._propose(group, current, self._seed(_PROPOSAL)))]
        if too_long := self._must_shorten(group, current):
            most = self._config.max_rules
            cut = (*current[: most - 1], current[-1])
            candidates = [cut, *(rules for rules in candidates if len(rules) <= most)]
        screened = returns(self._screen, [idle_rules(self._spec), current, *candidates], _SCREEN)
        price = self._condition_cost * (screened.mean(axis=1).max() - screened[0].mean())
        finalists = _ranked(candidates, screened[1:], price)[: self._config.finalists] or [current]
        best = _best_and_simplest(
            finalists, partial(returns, self._evaluator, purpose=_FINAL), price
        )
        batches = range(math.ceil(self._config.gate_episodes / self._evaluator.episodes))
        before, after = np.hstack(
            [returns(self._evaluator, [current, best], _GATE + n) for n in batches]
        )
        verdict = _judge_at_a_price(before, after, price * (_size(best) - _size(current)))
        if too_long and not verdict.kept:
            verdict = verdict.model_copy(update={"kept": True, "noise": verdict.gain})
            self._context.log(f"The {len(current)} rules give way, as max_rules allows fewer.")

        if verdict.kept:
            lines = as_lines(best)
            new = [*(team | dict.fromkeys(group, best)).values()]
            credit = [*self._evaluator.credit(new, self._seed(_CREDIT))] if len(new) > 1 else [None]
            if self.team.agents == agents:  # Unless a person has edited the team meanwhile.
                version = Version(
                    step=self.steps + 1,
                    agents=group,
                    source="search",
                    text=self._text_of(best),
                    rules=lines,
                    verdict=verdict,
                    remark=self._remark_on(best),
                )
                changed = team_changes.with_version(self.team, version)
                self._set_team(team_changes.with_credit(changed, credit))
                self._context.log(f"Round {self.steps + 1} {verdict}: {'; '.join(lines)}")
        return {
            "charts/episodic_return": verdict.after if verdict.kept else verdict.before,
            f"{self._config.trainer}/rules": len(best if verdict.kept else current),
            f"{self._config.trainer}/gain": verdict.gain,
        }

    def _must_shorten(self, group: tuple[str, ...], current: Rules) -> bool:
        """Whether rules that training wrote exceed a lowered `max_rules`. A person's may."""
        agent = next(agent for agent in self.team.agents if agent.name in group)
        own = self.team.policy_of(agent).source == "search"
        return own and len(current) > self._config.max_rules

    def _player(self) -> PolicyFactory:
        return partial(RulePolicy, list(rules_of(self.team, self._spec).values()))

    def _read_rewrite(self, text: str) -> team_changes.TextAndRules:
        return text, as_lines(parse_rules(text.splitlines(), self._spec))


def _size(rules: Rules) -> int:
    return sum(len(rule.when) for rule in rules)


def _net_returns(candidates: Sequence[Rules], returns: NDArray[Any], price: float) -> NDArray[Any]:
    return np.asarray(returns.mean(axis=1) - price * np.array([*map(_size, candidates)]))


def _ranked(candidates: Sequence[Rules], returns: NDArray[Any], price: float) -> list[Rules]:
    """Sort the candidates, best first. Row 0 of `returns` is that of the rules in force.

    Those that play just as the rules in force do come last, or they would crowd the others out.
    That does not hold if conditions have a price, since a shorter equal is then a gain.
    """
    different = np.any(returns[1:] != returns[0], axis=1) | (price > 0)
    order = np.lexsort((-_net_returns(candidates, returns[1:], price), ~different))
    return [candidates[place] for place in order]


def _best_and_simplest(
    finalists: Sequence[Rules], returns: Callable[[Sequence[Rules]], NDArray[Any]], price: float
) -> Rules:
    """The best finalist, without the rules and conditions that do not earn their price."""
    scores = _net_returns(finalists, returns(finalists), price)
    best, score = finalists[int(scores.argmax())], scores.max()
    while simpler := list(simplifications(best)):
        scores = _net_returns(simpler, returns(simpler), price)
        if scores.max() < score:
            break
        best, score = simpler[int(scores.argmax())], scores.max()
    return best


def simplifications(rules: Rules) -> Iterator[Rules]:
    """Every way to drop one rule, and then every way to drop one condition."""
    for place in range(len(rules) - 1):
        yield (*rules[:place], *rules[place + 1 :])
    for place, rule in enumerate(rules):
        for which in range(len(rule.when) if len(rule.when) > 1 else 0):
            yield (*rules[:place], rule.without(which), *rules[place + 1 :])


def _judge_at_a_price(before: NDArray[Any], after: NDArray[Any], cost: float) -> Verdict:
    """The gate's verdict if a change must also earn `cost`, which is negative for fewer rules."""
    verdict = judge(before, after - cost)
    return verdict.model_copy(update={"after": float(after.mean()), "noise": verdict.noise + cost})
