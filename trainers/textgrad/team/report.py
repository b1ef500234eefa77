"""What a TextGrad run tells its viewers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coachbox.configs.schemas.textgrad import TextGradConfig
from coachbox.runlog.reading.view import SCORE
from coachbox.runlog.records import events
from coachbox.runlog.records.team import Team, Version
from coachbox.trainers.host import RunContext
from coachbox.trainers.host.plans import announce
from coachbox.trainers.policies.teams.roster import label_of
from coachbox.trainers.textgrad.log import TrainingLog, fate_of
from coachbox.trainers.textgrad.team.stats import Stats, as_metrics

_CHARTS = ("charts/episodic_return", "gate/best_gain", "model/tokens", "model/unusable_replies")


@dataclass(frozen=True)
class Report:
    """Keeps to the config's `log_level`."""

    config: TextGradConfig
    context: RunContext

    @property
    def _log(self) -> TrainingLog:
        return TrainingLog(self.config.log_level, self.context)

    def plan(self, steps: int) -> None:
        """Announce the run."""
        config, models = self.config, self.config.models_in_use()
        names = " and ".join(dict.fromkeys(model.name for model in models))
        what = f"TextGrad with {names}" if names else "nothing: the formula agent"
        plan = events.Planned(
            total_steps=max(steps, config.num_iterations),
            subject=f"{what} on {config.env_id}",
            charts=_CHARTS if models else (_CHARTS[0], SCORE),
            unit="iteration",
        )
        announce(self.context, config, plan)

    def phase(self, detail: str) -> None:
        """Say which part of an iteration has begun."""
        self.context.emit(events.Phase(detail=detail))

    def warn(self, message: str) -> None:
        """Log something that went wrong, and that training goes on without."""
        self._log.warn(message)

    def unusable(self, actor: Mapping[str, int], critic: Sequence[str]) -> None:
        """Warn of replies that could not be used."""
        if count := actor.get("unusable_replies"):
            self.warn(
                f"{count} of {actor['questions']} acting replies were unusable: "
                "the default action was taken"
            )
        self._log.no_gradients(critic)

    def iteration(self, step: int, team: Team, rewrites: Sequence[Version], stats: Stats) -> None:
        """Report an iteration's figures, and what became of each rewrite."""
        outcomes: dict[str, list[Version]] = {}
        for version in rewrites:
            outcomes.setdefault(fate_of(version), []).append(version)
            self._log.proposal(label_of(version.agents, team), version.text)
        for outcome, (first, *others) in outcomes.items():
            one = f"rewrite for {label_of(first.agents, team)}"
            what = f"{1 + len(others)} rewrites" if others else one
            self._log.outcome(step, f"{what} {outcome}")
        self.context.report(step, as_metrics(stats))
        self.phase("")
