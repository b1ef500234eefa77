"""Training rules in rounds: propose candidates, tune the best, and keep it if it is better."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.configs.schemas.search import RoundsConfig
from coachbox.envs import EnvSpec
from coachbox.envs.core.words import naming_advice
from coachbox.runlog.reading.view import SCORE
from coachbox.runlog.records import events
from coachbox.runlog.records.team import Verdict, Version
from coachbox.runlog.stopwatch import LEARNING, spent_on
from coachbox.trainers.evaluation.monitor import Monitor
from coachbox.trainers.evaluation.verdicts import judge
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.policy import PolicyFactory
from coachbox.trainers.policies.rules.language import (
    Rules,
    as_lines,
    briefing_of,
    idle_rules,
    parse_rules,
)
from coachbox.trainers.policies.rules.startup import rule_evaluator
from coachbox.trainers.policies.rules.table import RulePolicy
from coachbox.trainers.policies.rules.tuning import Tuner, size_of
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.policies.teams.trainer import TeamTrainer, rules_of
from coachbox.trainers.registry import Trainer

_PROPOSAL, _TUNING, _CREDIT = range(3)
"""The purposes for which a round draws a seed."""
_PLAYED = "env_steps"


class RuleTrainer(TeamTrainer, Trainer):
    """Screens what `_propose` gives, tunes the best, and keeps it if it passes the gate.

    Rounds take turns to start from nothing and from the rules in force. Those are tuned, so they
    would otherwise beat any new structure before its own numbers had been.
    """

    _config: RoundsConfig
    _subject: str
    """Where the rules come from, as in `rules by random search`."""

    def __init__(self, config: RoundsConfig, context: RunContext, spec: EnvSpec) -> None:
        self._config = config
        self._spec = spec
        self._evaluator = rule_evaluator(config.env, spec, context.check)
        self._monitor = Monitor(context, config.env)
        idle = idle_rules(spec)
        texts = dict.fromkeys(briefing_of(spec).agent_names, self._text_of(idle))
        edits = ("rewrite", "freeze", "rollback")
        team = team_changes.starting_team(texts, shared=True, edits=edits)
        self._begin(context, team_changes.with_rules(team, 0, as_lines(idle)))

    @property
    def done(self) -> bool:
        most = self._config.max_env_steps or math.inf
        return super().done or self._history.get(_PLAYED, 0) >= most

    @abstractmethod
    def _propose(self, tuner: Tuner, start: Rules, seed: int) -> Sequence[Rules]:
        """Candidates for the rules of the tuner's agents, which build on `start`."""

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
        if not self.steps and (advice := naming_advice(self._spec)):
            self._context.log(advice)
        self._monitor.show_if_due(self._player(), self.steps)
        idle = partial(RulePolicy, [idle_rules(self._spec)] * agents)
        self._monitor.score_baseline(idle, self._config.score_episodes)

    @spent_on(LEARNING)
    def step(self) -> None:
        groups = team_changes.groups_of(self.team)
        turn, place = divmod(self.steps, max(1, len(groups)))
        began = self._evaluator.steps
        metrics = self._improve(groups[place], afresh=turn % 2 == 0) if groups else {}
        self.steps += 1
        self._history |= {_PLAYED: self._history.get(_PLAYED, 0) + self._evaluator.steps - began}
        self._stop_if_stalled(len(groups))
        self._context.report(self.steps, metrics)
        self._monitor.show_if_due(self._player(), self.steps)
        if self.steps % self._config.eval_interval == 0 and not self.done:
            self.evaluate()

    def evaluate(self) -> None:
        rules = rules_of(self.team, self._spec)
        count = self._config.eval_episodes
        self._monitor.score_on_request(self.steps, self._player(), count, rules)

    def finish(self) -> None:
        if not super().done:
            self._context.log("Training ends at max_env_steps. To go on, resume with more.")
        self._monitor.conclude(self._player(), self.steps, self._config.score_episodes)

    def close(self) -> None:
        self._evaluator.close()

    def _improve(self, group: tuple[str, ...], *, afresh: bool) -> dict[str, float]:
        """One round for the agents that share one list of rules."""
        agents, team, config = self.team.agents, rules_of(self.team, self._spec), self._config
        tuner = Tuner(self._evaluator, team, group, self._seed(_TUNING))
        current, idle = team[group[0]], idle_rules(self._spec)
        too_long = self._must_shorten(group, current)
        start = idle if afresh else current
        if too_long:
            start = (*current[: config.max_rules - 1], current[-1])

        candidates = [*dict.fromkeys([start, *self._propose(tuner, start, self._seed(_PROPOSAL))])]
        screened = tuner.returns([idle, current, *candidates], config.screen_episodes)
        price = config.condition_cost * (screened.mean(axis=1).max() - screened[0].mean())
        finalists = _ranked(candidates, screened[2:], price)[: config.finalists]
        best = _ranked(finalists, tuner.returns(finalists, tuner.evaluator.batch), price)[0]
        best = tuner.tuned(best if afresh else tuner.widened(best), config.tune_steps)
        best = tuner.rounded(tuner.simplified(best, price), price)

        verdict = self._gate(tuner, best, price * (size_of(best) - size_of(current)))
        if too_long and not verdict.kept:
            verdict = verdict.model_copy(update={"kept": True, "noise": verdict.gain})
            self._context.log(f"The {len(current)} rules give way, as max_rules allows fewer.")

        if verdict.kept:
            lines = as_lines(best)
            new, evaluator = tuner.team_with(best), tuner.evaluator
            seed = self._seed(_CREDIT)
            credit = [*evaluator.credit(new, seed, evaluator.batch)] if len(new) > 1 else [None]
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

    def _gate(self, tuner: Tuner, rules: Rules, cost: float) -> Verdict:
        """Test rules on new starts, where they must also earn `cost`. Fewer terms have one below 0.

        A gain within the noise gets a second look on more episodes, so the two share the risk.
        """
        count, returns = self._config.gate_episodes, np.empty((2, 0))
        for more in (count, 2 * count):
            returns = np.hstack([returns, tuner.returns([tuner.current, rules], more)])
            verdict = judge(returns[0], returns[1] - cost, tries=2)
            if verdict.kept or verdict.gain < verdict.noise / 3 or not verdict.gain:
                break
        return verdict.model_copy(
            update={"after": float(returns[1].mean()), "noise": verdict.noise + cost}
        )

    def _must_shorten(self, group: tuple[str, ...], current: Rules) -> bool:
        """Whether rules that training wrote exceed a lowered `max_rules`. A person's may."""
        agent = next(agent for agent in self.team.agents if agent.name in group)
        own = self.team.policy_of(agent).source == "search"
        return own and len(current) > self._config.max_rules

    def _player(self) -> PolicyFactory:
        return partial(RulePolicy, list(rules_of(self.team, self._spec).values()))

    def _read_rewrite(self, text: str) -> team_changes.TextAndRules:
        return text, as_lines(parse_rules(text.splitlines(), self._spec))


def _ranked(candidates: Sequence[Rules], returns: NDArray[Any], price: float) -> list[Rules]:
    """Sort the candidates by their returns less their price, best first.

    Those that play just as a better one does come last, or they would crowd the others out.
    """
    net = returns.mean(axis=1) - price * np.array([*map(size_of, candidates)])
    order = np.argsort(-net, kind="stable")
    firsts = np.sort(np.unique(returns[order], axis=0, return_index=True)[1])
    return [candidates[place] for place in dict.fromkeys([*order[firsts], *order])]
