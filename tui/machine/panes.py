"""The panes of the machine's screen."""

from collections.abc import Iterator

from textual.content import Content

from coachbox.runlog import stopwatch
from coachbox.runlog.reading.formatting import counted, short_duration
from coachbox.runlog.records.machine import Machine, Reading
from coachbox.tui.machine.figures import NEARLY_FULL, percent, size, work_shares
from coachbox.tui.widgets.words import MUTED, bar, column_chart, one_line

_LABEL, _WORDS, _PERCENT = 12, 19, 5
_WORK = 26
_ABOUT_WORK = {
    stopwatch.STARTING: "loading libraries, environments and checkpoints",
    stopwatch.COMPILING: "XLA, once for each host",
    stopwatch.FUSED: "one compiled program, so there is no split to see",
    stopwatch.ACTORS: "the learner idles; actors also play while it learns",
    stopwatch.ENVIRONMENT: "playing episodes, with any compiling for them",
    stopwatch.LEARNING: "the trainer's own work",
    stopwatch.MODEL: "calls that overlap count once",
    stopwatch.PERSON: "for a rating or an answer",
    stopwatch.EVALUATING: "scores that training does not learn from",
    stopwatch.SCENES: "the live scene and the GIF",
    stopwatch.SAVING: "checkpoints",
    stopwatch.OTHER: "reporting, and the host's own work",
    stopwatch.SCRIPT: "whatever it has not named with context.timing",
}


class MeterPanes:
    """Draws a reading's meters. Each is a bar, and to its right its history, `height` rows high."""

    def __init__(self, machine: Machine, reading: Reading, width: int, height: int) -> None:
        self._machine, self._reading, self._height = machine, reading, height
        room = width - _LABEL - _PERCENT - _WORDS - 3
        self._bar_width = max(4, min(30, room * 2 // 5))
        self._history_width = max(0, room - self._bar_width)

    @property
    def history_seconds(self) -> float:
        """How far back the histories in view go."""
        kept = max(map(len, self._machine.history.values()), default=0)
        return self._machine.interval * min(kept, self._history_width)

    def system(self) -> list[Content]:
        now = self._reading
        busy = now.machine_load * now.machine_cores
        return [
            *self._meter("run cpu", "run CPU", _cores(now.run_cores, now.allowed_cores)),
            *self._meter("cpu", "all CPU", _cores(busy, now.machine_cores)),
            *self._meter("run memory", "run memory", _fill(now.run_memory, now.memory_total)),
            *self._meter("memory", "all memory", _fill(now.memory_used, now.memory_total)),
        ]

    def gpus(self) -> Iterator[Content]:
        if not self._reading.gpus:
            yield Content.styled(one_line(self._machine.gpu_note) or "No GPU was found.", MUTED)
        # On a shared server the run's own come first, where a short screen shows them.
        for gpu in sorted(self._reading.gpus, key=lambda gpu: not gpu.run_memory):
            yield Content.assemble(
                (f"GPU {one_line(gpu.label)}".ljust(_LABEL), "bold"),
                one_line(gpu.name),
                (f"  this run holds {size(gpu.run_memory)}" if gpu.run_memory else "", "$accent"),
            )
            heat = [] if gpu.celsius is None else [f"{gpu.celsius} C"]
            heat += [] if gpu.watts is None else [f"{gpu.watts:.0f} W"]
            why = "not measured under MIG" if gpu.mig else "not reported"
            yield from self._meter(f"gpu {gpu.label} load", "  load", "  ".join(heat), why)
            used, total = gpu.memory_used, gpu.memory_total
            memory = _fill(used, total) if used is not None and total else ""
            yield from self._meter(f"gpu {gpu.label} memory", "  memory", memory)

    def _meter(self, key: str, label: str, words: str, why: str = "not reported") -> list[Content]:
        """The meter of a key in `Reading.shares`, or `why` there is none."""
        share = self._reading.shares().get(key)
        if share is None:
            return [Content.assemble(label.ljust(_LABEL), (f"{why}  {words}", MUTED))]
        full = key.endswith("memory") and share >= NEARLY_FULL  # A busy processor is no danger.
        left = Content.assemble(
            label.ljust(_LABEL),
            _gauge(share, self._bar_width, "$warning" if full else "$primary"),
            (percent(share).rjust(_PERCENT), "bold $warning" if full else "bold"),
            ("! " if full else "  ", "bold $warning"),
            (words.ljust(_WORDS), MUTED),
            " ",
        )
        gap = [Content()] if self._height > 2 else []  # Or full histories would run together.
        *upper, lowest = self._history(key, self._height - len(gap))
        return [*gap, *(row.pad_left(left.cell_length) for row in upper), left + lowest]

    def _history(self, key: str, rows: int) -> list[Content]:
        """A column for each reading, on a scale from 0 to 100, with the latest at the right."""
        width = self._history_width
        shown = self._machine.history.get(key, ())[-width:] if width else ()
        eighths = [0 if one is None else max(1, round(one * rows * 8 / 100)) for one in shown]
        return [
            Content.styled(row.rjust(width), "$secondary") for row in column_chart(eighths, rows)
        ]


def time_lines(machine: Machine, width: int, *, live: bool) -> Iterator[Content]:
    shares = work_shares(machine.seconds)
    recent = work_shares(machine.recent_seconds) if live else {}
    explained = width >= 130
    length = max(4, min(60, width - _WORK - 27 - (58 if explained else 0)))
    if recent:
        yield Content.styled(f"{'whole run'.rjust(_WORK + length + 14)}  last minute", MUTED)
    for name, share in shares.items():
        lately = percent(recent[name]) if name in recent else ""
        yield Content.assemble(
            Content(one_line(name)).truncate(_WORK - 1, ellipsis=True).truncate(_WORK, pad=True),
            _gauge(share, length),
            (percent(share).rjust(_PERCENT), "bold"),
            (_duration(machine.seconds[name]).rjust(9), MUTED),
            lately.rjust(13) if recent else "",
            (f"   {_ABOUT_WORK.get(name, '')}" if explained else "", MUTED),
        )
    if paused := machine.seconds.get(stopwatch.PAUSED):
        words = "paused, and not counted".ljust(_WORK + length + _PERCENT)
        yield Content.styled(words + _duration(paused).rjust(9), MUTED)
    for name in (stopwatch.FUSED, stopwatch.ACTORS):
        if name in shares and not explained:
            note = Content.styled(f"{name.capitalize()}: {_ABOUT_WORK[name]}", MUTED)
            yield note.truncate(width, ellipsis=True)


def _gauge(share: float, width: int, colour: str = "$primary") -> Content:
    """A bar whose filled part differs from the rest in shape as well as in colour."""
    return bar(max(share >= 0.005, round(min(1.0, share) * width)), width, colour, "█·")


def _fill(used: int, total: int) -> str:
    return f"{size(used, like=total)} of {size(total)}"


def _duration(seconds: float) -> str:
    if seconds < 0.05:
        return "<0.1s"
    return f"{seconds:.1f}s" if seconds < 10 else short_duration(seconds)


def _cores(busy: float, count: int) -> str:
    return f"{busy:.1f} of {counted(count, 'core')}"
