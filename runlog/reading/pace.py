"""How fast a run advances, and how fast it spends."""

from dataclasses import dataclass, field

from coachbox.runlog.records.events import Usage

_RECENT_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Pace:
    """Steps and seconds of training. Starting, compiling and pauses are left out."""

    steps: int = 0
    seconds: float = 0.0
    recent: float | None = None
    """Steps a second, over about the last ten seconds."""
    since: float | None = None
    pending: float = 0.0
    """Seconds before `since` that belong to the step in progress."""

    @property
    def mean(self) -> float | None:
        """Steps a second, over the whole run."""
        return self.steps / self.seconds if self.steps and self.seconds else None

    @property
    def clock(self) -> float:
        """All the seconds of training so far."""
        return self.seconds + self.pending

    def ticked(self, now: float) -> "Pace":
        """With the time until `now` counted toward the step in progress."""
        return Pace(self.steps, self.seconds, self.recent, now, self._pending_at(now))

    def advanced(self, steps: int, now: float) -> "Pace":
        """After `steps` more steps."""
        elapsed = self._pending_at(now)
        if steps <= 0 or not elapsed:
            return self.ticked(now)
        seconds = self.seconds + elapsed
        weight = min(1.0, elapsed / min(seconds, _RECENT_SECONDS))
        recent = (1 - weight) * (self.recent or 0) + weight * steps / elapsed
        return Pace(self.steps + steps, seconds, recent, since=now)

    def _pending_at(self, now: float) -> float:
        return self.pending + (0 if self.since is None else max(0, now - self.since))


@dataclass(frozen=True, slots=True)
class TrainingSpend:
    """What training itself has spent, apart from what came before its first step."""

    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    of_whole_steps: Usage = field(default_factory=Usage)
    """`usage` at the end of the last step."""
