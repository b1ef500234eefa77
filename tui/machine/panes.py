"""The panes of the machine's screen."""

from collections.abc import Iterator
from dataclasses import dataclass

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog import stopwatch
from coachbox.runlog.reading.formatting import counted, short_duration
from coachbox.runlog.records.machine import Gpu, Machine, Reading
from coachbox.tui.machine import figures
from coachbox.tui.machine.figures import NEARLY_FULL, bar, fill, percent, size
from coachbox.tui.widgets.words import MUTED, one_line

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


@dataclass(frozen=True)
class Meter:
    """One bar. `key` is its name in `Reading.shares`."""

    key: str
    label: str
    words: str
    fills_up: bool = False
    """Whether being nearly full is a danger, as opposed to a good use of the machine."""


def system_meters(reading: Reading) -> list[Meter]:
    return [
        Meter("run cpu", "run CPU", f"{reading.run_cores:.1f} of {_cores(reading.allowed_cores)}"),
        Meter("cpu", "all CPU", _machine_cores(reading)),
        Meter("run memory", "run memory", fill(reading.run_memory, reading.memory_total), True),
        Meter("memory", "all memory", fill(reading.memory_used, reading.memory_total), True),
    ]


def gpu_meters(gpu: Gpu) -> list[Meter]:
    heat = [f"{gpu.celsius} C"] * (gpu.celsius is not None)
    heat += [] if gpu.watts is None else [f"{gpu.watts:.0f} W"]
    used, total = gpu.memory_used, gpu.memory_total
    memory = fill(used, total) if used is not None and total else ""
    return [
        Meter(f"gpu {gpu.label} load", "  load", "  ".join(heat)),
        Meter(f"gpu {gpu.label} memory", "  memory", memory, True),
    ]


class MachinePane(Widget):
    """Lines that are worked out for its width. It is laid out anew only if their number changes."""

    DEFAULT_CSS = "MachinePane { height: auto; padding: 0 1; text-wrap: nowrap; }"

    _lines: tuple[Content, ...] = ()

    def show(self, lines: list[Content]) -> None:
        before, self._lines = self._lines, tuple(lines)
        if [line.markup for line in before] != [line.markup for line in lines]:
            self.refresh(layout=len(before) != len(lines))

    def render(self) -> Content:
        return Content("\n").join(self._lines)


def meter_lines(
    machine: Machine, meter: Meter, width: int, height: int, unknown: str = "not reported"
) -> list[Content]:
    """A bar, and to its right its history, `height` rows high."""
    assert machine.reading
    share = machine.reading.shares().get(meter.key)
    label = Content(meter.label.ljust(_LABEL))
    if share is None:
        return [label + Content.styled(f"{unknown}  {meter.words}", MUTED)]
    room = width - _LABEL - _PERCENT - _WORDS - 3
    length = max(4, min(30, room * 2 // 5))
    full = meter.fills_up and share >= NEARLY_FULL
    left = Content.assemble(
        label,
        bar(share, length, "$warning" if full else "$primary"),
        (percent(share).rjust(_PERCENT), "bold $warning" if full else "bold"),
        ("! " if full else "  ", "bold $warning"),
        (meter.words.ljust(_WORDS), MUTED),
        " ",
    )
    gap = [Content()] * (height > 2)  # Or a full history would run into the one above.
    percents = machine.history.get(meter.key, ())
    *upper, lowest = figures.history(percents, room - length, height - len(gap))
    return [*gap, *(row.pad_left(left.cell_length) for row in upper), left + lowest]


def history_seconds(machine: Machine, width: int) -> float:
    """How far back the history reaches that fits in this width."""
    room = width - _LABEL - _PERCENT - _WORDS - 3
    kept = max(map(len, machine.history.values()), default=0)
    return machine.interval * max(0, min(kept, room - max(4, min(30, room * 2 // 5))))


def gpu_lines(machine: Machine, width: int, height: int) -> Iterator[Content]:
    gpus = machine.reading.gpus if machine.reading else ()
    if not gpus:
        yield Content.styled(one_line(machine.gpu_note) or "No GPU was found.", MUTED)
    # On a shared server the run's own come first, where a short screen shows them.
    for gpu in sorted(gpus, key=lambda gpu: not gpu.run_memory):
        yield Content.assemble(
            (f"GPU {one_line(gpu.label)}".ljust(_LABEL), "bold"),
            one_line(gpu.name),
            (f"  this run holds {size(gpu.run_memory)}" if gpu.run_memory else "", "$accent"),
        )
        load, memory = gpu_meters(gpu)
        why = "not measured under MIG" if gpu.mig else "not reported"
        yield from meter_lines(machine, load, width, height, why)
        yield from meter_lines(machine, memory, width, height)


def time_lines(machine: Machine, width: int, *, live: bool) -> Iterator[Content]:
    shares = figures.work_shares(machine.seconds)
    recent = figures.work_shares(machine.recent_seconds) if live else {}
    explained = width >= 130
    length = max(4, min(60, width - _WORK - 27 - 58 * explained))
    if recent:
        yield Content.styled(f"{'whole run'.rjust(_WORK + length + 14)}  last minute", MUTED)
    for name, share in shares.items():
        lately = percent(recent[name]) if name in recent else ""
        yield Content.assemble(
            Content(one_line(name)).truncate(_WORK - 1, ellipsis=True).truncate(_WORK, pad=True),
            bar(share, length),
            (percent(share).rjust(_PERCENT), "bold"),
            (_duration(machine.seconds[name]).rjust(9), MUTED),
            lately.rjust(13 * bool(recent)),
            (f"   {_ABOUT_WORK.get(name, '')}" if explained else "", MUTED),
        )
    if paused := machine.seconds.get(stopwatch.PAUSED):
        words = "paused, and not counted".ljust(_WORK + length + _PERCENT)
        yield Content.styled(words + _duration(paused).rjust(9), MUTED)
    for name in (stopwatch.FUSED, stopwatch.ACTORS):
        if name in shares and not explained:
            note = Content.styled(f"{name.capitalize()}: {_ABOUT_WORK[name]}", MUTED)
            yield note.truncate(width, ellipsis=True)


def _duration(seconds: float) -> str:
    return (
        "<0.1s"
        if seconds < 0.05
        else f"{seconds:.1f}s"
        if seconds < 10
        else short_duration(seconds)
    )


def _cores(count: int) -> str:
    return counted(count, "core")


def _machine_cores(reading: Reading) -> str:
    return f"{reading.machine_load * reading.machine_cores:.1f} of {_cores(reading.machine_cores)}"
