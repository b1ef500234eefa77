"""Scoring a policy on each variant of a suite, beside the scripted player on the same seeds."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from statistics import fmean
from typing import Any

from coachbox.configs import ConfigError
from coachbox.trainers.evaluation.comparison.comparison import EvalOptions, Progress
from coachbox.trainers.evaluation.comparison.on_episodes import EpisodeSubject
from coachbox.trainers.evaluation.episode_stats import Evaluation, evaluate
from coachbox.trainers.evaluation.episodes import spec_of
from coachbox.trainers.policies.builtin import NoSuchPlayerError
from coachbox.trainers.policies.players import Player, PlayerSetup


class SuiteEvaluation:
    """What `eval --env-suite` measures. The constructor checks everything, and spends nothing."""

    def __init__(self, suite: str, policy: str, setup: PlayerSetup, options: EvalOptions) -> None:
        players = setup.players(policy)
        if options.opponent or options.gif:
            flag = "--opponent" if options.opponent else "--gif"
            raise ConfigError(f"{flag} does not apply to a suite. Use it with --env.")
        self.name = suite
        self.variants: dict[str, EpisodeSubject] = {}
        self.warnings: list[str] = []
        for variant, env in setup.suite(suite, players).items():
            own = replace(options, record=options.record and options.record / variant)
            self.variants[variant] = EpisodeSubject(players, setup, env, spec_of(env), own)
            self.variants[variant].make_folders()
        calls = [calls for subject in self.variants.values() for calls in subject.calls]
        self.cost_preview = setup.overrides.cost_preview(calls)

    def records(
        self, showing: Callable[[], AbstractContextManager[Progress]]
    ) -> Iterator[dict[str, Any]]:
        """Play, and yield the JSON line of each variant and then that of the whole suite.

        `showing` is entered around each variant, and gives the function that shows its progress.
        """
        played, rule_returns = [], []
        for variant, subject in self.variants.items():
            with showing() as progress:
                episodes, rule = list(subject.play(progress)), _rule_return(subject, progress)
            played += episodes
            rule_returns.append(rule)
            scores = _scores(evaluate(episodes), rule)
            yield {"variant": variant, "env": subject.env.env_id} | scores
        known = [rule for rule in rule_returns if rule is not None]
        total, rule = evaluate(played), fmean(known) if known == rule_returns else None
        self.warnings = subject.warnings(total)
        yield {"suite": self.name} | _scores(total, rule)


def _rule_return(subject: EpisodeSubject, progress: Progress) -> float | None:
    options = replace(subject.options, record=None)
    rule = replace(subject, players=[Player.builtin("rule")], options=options)
    try:
        return evaluate(rule.play(progress)).mean_return
    except NoSuchPlayerError:
        return None


def _scores(result: Evaluation, rule_return: float | None) -> dict[str, Any]:
    scores = result.to_dict()
    if rule_return is not None:
        scores["rule_return"] = rule_return
        if rule_return > 0:
            scores["share_of_rule"] = result.mean_return / rule_return
    return scores
