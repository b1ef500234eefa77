"""The panes of the machine's screen."""

from collections.abc import Iterator
from typing import NamedTuple

from textual.content import Content

from coachbox.runlog import stopwatch
from coachbox.runlog.reading.formatting import counted, short_duration
from coachbox.runlog.records.machine import Gpu, Machine, Reading
from coachbox.tui.machine import figures
from coachbox.tui.machine.figures import NEARLY_FULL, fill, gauge, percent, size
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


class Meter(NamedTuple):
    """One bar. `key` is its name in `Reading.shares`."""

    key: str
    label: str
    words: str
    fills_up: bool = False
    """Whether being nearly full is a danger, as opposed to a good use of the machine."""


def system_meters(reading: Reading) -> list[Meter]:
    return [
        Meter("run cpu", "run CPU", _cores(reading.run_cores, reading.allowed_cores)),
        Meter(
            "cpu",
            "all CPU",
            _cores(reading.machine_load * reading.machine_cores, reading.machine_cores),
        ),
        Meter("run memory", "run memory", fill(reading.run_memory, reading.memory_total), True),
        Meter("memory", "all memory", fill(reading.memory_used, reading.memory_total), True),
    ]


def gpu_meters(gpu: Gpu) -> list[Meter]:
    heat = [] if gpu.celsius is None else [f"{gpu.celsius} C"]
    heat += [] if gpu.watts is None else [f"{gpu.watts:.0f} W"]
    used, total = gpu.memory_used, gpu.memory_total
    memory = fill(used, total) if used is not None and total else ""
    return [
        Meter(f"gpu {gpu.label} load", "  load", "  ".join(heat)),
        Meter(f"gpu {gpu.label} memory", "  memory", memory, True),
    ]


def meter_lines(
    machine: Machine, meter: Meter, width: int, height: int, unknown: str = "not reported"
) -> list[Content]:
    """A bar, and to its right its history, `height` rows high."""
    assert machine.reading
    share = machine.reading.shares().get(meter.key)
    label = Content(meter.label.ljust(_LABEL))
    if share is None:
        return [label + Content.styled(f"{unknown}  {meter.words}", MUTED)]
    length, history_width = _widths(width)
    full = meter.fills_up and share >= NEARLY_FULL
    left = Content.assemble(
        label,
        gauge(share, length, "$warning" if full else "$primary"),
        (percent(share).rjust(_PERCENT), "bold $warning" if full else "bold"),
        ("! " if full else "  ", "bold $warning"),
        (meter.words.ljust(_WORDS), MUTED),
        " ",
    )
    gap = [Content()] if height > 2 else []  # Or a full history would run into the one above.
    percents = machine.history.get(meter.key, ())
    *upper, lowest = figures.history(percents, history_width, height - len(gap))
    return [*gap, *(row.pad_left(left.cell_length) for row in upper), left + lowest]


def history_seconds(machine: Machine, width: int) -> float:
    """The seconds of history that fit in this width."""
    kept = max(map(len, machine.history.values()), default=0)
    return machine.interval * max(0, min(kept, _widths(width)[1]))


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
    length = max(4, min(60, width - _WORK - 27 - (58 if explained else 0)))
    if recent:
        yield Content.styled(f"{'whole run'.rjust(_WORK + length + 14)}  last minute", MUTED)
    for name, share in shares.items():
        lately = percent(recent[name]) if name in recent else ""
        yield Content.assemble(
            Content(one_line(name)).truncate(_WORK - 1, ellipsis=True).truncate(_WORK, pad=True),
            gauge(share, length),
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


def _widths(width: int) -> tuple[int, int]:
    """The widths of a meter's bar and of its history."""
    room = width - _LABEL - _PERCENT - _WORDS - 3
    length = max(4, min(30, room * 2 // 5))
    return length, room - length


def _duration(seconds: float) -> str:
    if seconds < 0.05:
        return "<0.1s"
    return f"{seconds:.1f}s" if seconds < 10 else short_duration(seconds)


def _cores(busy: float, count: int) -> str:
    return f"{busy:.1f} of {counted(count, 'core')}"
