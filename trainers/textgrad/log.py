"""The log lines of a team and of a chain, filtered by `log_level`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from coachbox.configs.schemas.textgrad import LogLevel
from coachbox.runlog.records.team import Team, Version
from coachbox.trainers.host import RunContext
from coachbox.trainers.policies.teams.team_changes import label_of


@dataclass(frozen=True)
class TrainingLog:
    """Logs to a run, as far as `log_level` allows.

    `DEBUG` adds each rewrite's text, `WARNING` drops the verdicts, and `ERROR` the warnings.
    """

    level: LogLevel
    context: RunContext

    def rewrites(self, step: int, team: Team, versions: Iterable[Version]) -> None:
        """Log what became of some rewrites, in one line for all that had the same fate."""
        fates: dict[str, list[str]] = {}
        for version in versions:
            label = label_of(version.agents, team)
            fates.setdefault(_fate_of(version), []).append(label)
            if self.level == "DEBUG":
                self.context.log(f"Proposed for {label}: {version.text}")
        for fate, labels in fates.items():
            what = f"{len(labels)} rewrites" if len(labels) > 1 else f"rewrite for {labels[0]}"
            self.outcome(step, f"{what} {fate}")

    def outcome(self, step: int, line: str) -> None:
        """Log a result of an iteration."""
        if self.level in ("DEBUG", "INFO"):
            self.context.log(f"Iteration {step}: {line}")

    def warn(self, message: str) -> None:
        """Log a problem that does not stop training."""
        if self.level != "ERROR":
            self.context.log(message, "warning")

    def no_gradients(self, problems: Iterable[str]) -> None:
        """Warn of the critic's replies that could not be used."""
        for problem, times in Counter(problems).items():
            self.warn(f"No gradient from {times} of the critic's calls: {problem}")


def _fate_of(version: Version) -> str:
    """Say what became of a rewrite. A person's edit drops even one that passed the gate."""
    if version.verdict and version.verdict.kept == version.kept:
        return str(version.verdict)
    return "kept unseen" if version.kept else f"dropped: {version.remark}"
