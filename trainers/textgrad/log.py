"""The lines that a team and a chain both log, as far as `log_level` lets them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from coachbox.configs.schemas.textgrad import LogLevel
from coachbox.runlog.records.team import Version
from coachbox.trainers.host import RunContext


@dataclass(frozen=True)
class TrainingLog:
    """`DEBUG` adds each rewrite's text, `WARNING` drops the verdicts, and `ERROR` the warnings."""

    level: LogLevel
    context: RunContext

    def proposal(self, agents: str, text: str) -> None:
        """A rewrite, whatever became of it."""
        if self.level == "DEBUG":
            self.context.log(f"Proposed for {agents}: {text}")

    def outcome(self, step: int, line: str) -> None:
        """What an iteration has come to."""
        if self.level in ("DEBUG", "INFO"):
            self.context.log(f"Iteration {step}: {line}")

    def warn(self, message: str) -> None:
        """Something that went wrong, and that training goes on without."""
        if self.level != "ERROR":
            self.context.log(message, "warning")

    def no_gradients(self, problems: Iterable[str]) -> None:
        """The critic's replies that could not be used."""
        for problem, times in Counter(problems).items():
            self.warn(f"No gradient from {times} of the critic's calls: {problem}")


def fate_of(version: Version) -> str:
    """A rewrite that passed the gate is still dropped if a person changed the text meanwhile."""
    if version.verdict and version.verdict.kept == version.kept:
        return str(version.verdict)
    return "kept unseen" if version.kept else f"dropped: {version.remark}"
