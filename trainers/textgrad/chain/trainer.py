"""TextGrad on a chain of agents, as a hosted trainer."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from coachbox.configs.schemas.chain import ChainConfig
from coachbox.llm import require_ready
from coachbox.runlog.reading.view import SCORE
from coachbox.runlog.records import events
from coachbox.runlog.records.team import Team, Version
from coachbox.runlog.stopwatch import LEARNING, spent_on
from coachbox.runlog.storage.checkpoints import list_checkpoints
from coachbox.trainers.evaluation.examples import report_baseline
from coachbox.trainers.evaluation.verdicts import gated
from coachbox.trainers.host import OverBudgetError, RunContext
from coachbox.trainers.host.account import HalfOfBudget
from coachbox.trainers.host.reporting.plans import announce
from coachbox.trainers.policies.teams import team_changes
from coachbox.trainers.policies.teams.trainer import TeamTrainer
from coachbox.trainers.tasks import create_metric
from coachbox.trainers.tasks.datasets.stored import stored_splits
from coachbox.trainers.tasks.metrics.scores import Metric
from coachbox.trainers.textgrad.chain.answering import Chain
from coachbox.trainers.textgrad.chain.critic import ChainCritic
from coachbox.trainers.textgrad.chain.evaluator import ChainEvaluator, Scores
from coachbox.trainers.textgrad.chain.start import chain_splits, chain_start
from coachbox.trainers.textgrad.log import TrainingLog

_TRAINING, _VALIDATION = "charts/training_score", "charts/validation_score"
_EXAMPLES, _GATE = range(2)


class ChainTrainer(TeamTrainer):
    """Improves each agent's text from the training examples that the chain gets wrong."""

    _config: ChainConfig

    def __init__(self, config: ChainConfig, context: RunContext) -> None:
        require_ready(config)
        split = partial(chain_splits, runs_dir=context.run.path.parent)
        self._config, self._splits = config, stored_splits(config, context.run, split)
        self._log = TrainingLog(config.log_level, context)
        texts, self._start_note = config.texts, ""
        if not list_checkpoints(context.run.checkpoints):  # Or it is about to be replaced.
            texts, self._start_note = chain_start(config, self._splits, context.run.path.parent)
        self._chain = Chain(config, context.account)
        self._metric = _metric_of(self._chain)
        self._evaluator = ChainEvaluator(self._chain, self._metric, self._splits, context)
        self._critic = ChainCritic(self._chain)
        team = team_changes.starting_team(texts, shared=False, edits=team_changes.ALL_EDITS)
        self._begin(context, team.model_copy(update={"unit": "example"}))

    def prepare(self) -> None:
        config, context = self._config, self._context
        plan = events.Planned(
            total_steps=max(self.steps, config.num_iterations),
            subject=f"TextGrad with {config.get_episode_llm_config().name} as "
            f"{' → '.join(config.texts)} on {Path(config.dataset or '').name}",
            charts=(_VALIDATION if config.gate else SCORE, _TRAINING, "gate/rewrites_kept"),
            unit="iteration",
        )
        announce(context, config, plan)
        context.log(self._splits.describe("examples"))
        if self._start_note:
            context.log(self._start_note)
        context.publish(self.team)
        if "baseline" not in context.view.scores:
            with context.activity("measuring the starting chain"):
                start = self.team.starting_texts
                report_baseline(context, context.interruptible(lambda: self._evaluator.test(start)))

    @spent_on(LEARNING)
    def step(self) -> None:
        team, config, evaluator, critic = self.team, self._config, self._evaluator, self._critic
        texts, interruptible = team.texts, self._context.interruptible
        attempts, training_score = self._phase(
            "answering", lambda: evaluator.find_failures(texts, self._seed(_EXAMPLES))
        )
        scores = [one.score.value for one in attempts]
        failures = [x for x in attempts if x.score.value < 1][: config.trajectories_per_iteration]
        rewrites: list[Version] = []
        idle = interruptible(lambda: self._reason_to_skip(team, len(failures), len(attempts)))
        if not idle:
            critic.draw = f"{config.seed}/{self.steps}"
            gradients = self._phase("criticising", lambda: critic.criticise(team, failures))
            rewrite = partial(critic.rewrite_chain, team, gradients, scores, self.steps + 1)
            rewrites = self._phase("rewriting", rewrite)
            self._log.no_gradients(critic.problems)
        figures = {_TRAINING: training_score}
        if config.gate:
            seed, measure = self._seed(_GATE), evaluator.validation
            gate = partial(gated, team, rewrites, measure, seed, config.gate_singles)
            rewrites = self._phase("gating", gate)
            kept = {version.agents[0]: version.text for version in rewrites if version.kept}
            figures[_VALIDATION] = _mean(interruptible(lambda: measure(texts | kept)))
        self._conclude(team, rewrites, figures, idle or "no agent was found at fault")

    def finish(self) -> None:
        texts = self.team.texts
        with self._context.activity("measuring the final score"):
            self._evaluator.conclude(self.team.starting_texts, texts, self.steps)
        if len(texts) > 1 and self._config.gate:
            try:
                with self._context.activity("measuring each agent's credit"):
                    credit = self._context.interruptible(lambda: self._evaluator.credit(texts))
            except OverBudgetError:
                self._context.log("The budget leaves no room to measure each agent's credit.")
            else:
                self._context.publish(team_changes.with_credit(self.team, credit))

    def evaluate(self) -> None:
        """Score the chain with separate clients, which may spend only a part of the budget."""
        config, context = self._config, self._context
        with Chain(config, HalfOfBudget(context.account)) as chain:
            judged = config.metric and config.metric.needs_model
            metric = _metric_of(chain) if judged else self._metric
            evaluator = ChainEvaluator(chain, metric, self._splits, context)
            evaluator.report_validation(self.team.texts, self.steps)

    def close(self) -> None:
        self._chain.close()

    def _reason_to_skip(self, team: Team, failures: int, answered: int) -> str:
        """Why the critic should not be called in this iteration. Empty if it should."""
        free = [agent for agent in team.agents if not agent.frozen]
        if not free:
            return "every agent is frozen"
        if any(agent.critiques for agent in free):
            return ""
        if not failures:
            return f"all {answered} training examples were answered perfectly"
        if self._config.gate and _mean(self._evaluator.validation(team.texts)) == 1:
            return "the validation score is perfect, so none could pass the gate"
        return ""

    def _conclude(
        self, since: Team, rewrites: Sequence[Version], figures: dict[str, float], idle: str
    ) -> None:
        """Put the iteration into the state, all at once, so that a stop never saves half of it."""
        team = team_changes.with_rewrites(self.team, rewrites, since=since)
        rewrites = team.versions[len(self.team.versions) :]
        self.steps += 1
        self._set_team(team)
        for version in rewrites:
            self._log.rewrites(self.steps, team, [version])
        if not rewrites:
            self._log.outcome(self.steps, f"no rewrite, as {idle}")
        gains = [v.verdict.gain for v in rewrites if v.verdict]
        figures["gate/rewrites_kept"] = sum(version.kept for version in rewrites)
        self._context.report(self.steps, figures | {"gate/best_gain": max(gains, default=np.nan)})
        self._context.emit(events.Phase(detail=""))


def _metric_of(chain: Chain) -> Metric:
    assert chain.config.metric
    return create_metric(chain.config.metric, chain.critic)


def _mean(scores: Scores) -> float:
    return np.nan if np.isnan(scores).all() else float(np.nan_to_num(scores).mean())
