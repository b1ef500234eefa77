"""The machine's meters, in one row."""

from textual.content import Content

from coachbox.runlog import Follower
from coachbox.runlog.records.machine import Gpu, Machine, Reading
from coachbox.runlog.stopwatch import PAUSED
from coachbox.tui.machine.figures import NEARLY_FULL, percent, size, work_shares
from coachbox.tui.widgets.lines import Lines
from coachbox.tui.widgets.words import MUTED, joined_to_fit, one_line

_GAP = Content("   ")


class MachineLine(Lines):
    """As many meters as fit. Without a host, only where the time went."""

    DEFAULT_CSS = "MachineLine { display: none; height: 1; }"

    def __init__(self, follower: Follower) -> None:
        super().__init__()
        self._follower = follower
        self._machine: Machine | None = None
        self._shown: object = None

    def poll(self) -> None:
        self._machine = self._follower.new_machine() or self._machine
        machine, live = self._machine, self._follower.alive
        if (machine, live) != self._shown:
            self._shown = (machine, live)
            parts = _parts(machine, live=live) if machine else []
            self.display = bool(parts)
            self.draw(lambda room: [joined_to_fit(parts, _GAP, room.width)])


def _parts(machine: Machine, *, live: bool) -> list[Content]:
    parts = _meters(machine.reading) if live and machine.reading else []
    lately = machine.recent_seconds
    working = live and 2 * lately.get(PAUSED, 0) < sum(lately.values())
    shares = work_shares(lately if working else machine.seconds)
    for place, (name, share) in enumerate(shares.items()):
        if share >= 0.02:
            label, work = "" if place else "time ", f" {one_line(name)}"
            parts.append(Content.assemble((label, MUTED), percent(share), (work, MUTED)))
    return parts


def _meters(reading: Reading) -> list[Content]:
    memory = _labelled("mem", size(reading.run_memory))
    if (taken := reading.shares()["memory"] or 0) >= NEARLY_FULL:
        memory += Content.styled(f" (machine {percent(taken)} full)", "$warning")
    cpu = _labelled("cpu", f"{reading.run_cores:.1f}/{reading.allowed_cores}")
    # In a container the driver may not say whose memory is whose.
    gpus = [gpu for gpu in reading.gpus if gpu.run_memory or len(reading.gpus) == 1]
    return [cpu, memory, *(_gpu(gpu) for gpu in gpus if gpu.load is not None or gpu.memory_total)]


def _gpu(gpu: Gpu) -> Content:
    figures = [] if gpu.load is None else [percent(gpu.load)]
    if gpu.memory_used is not None and gpu.memory_total:
        figures.append(f"{size(gpu.memory_used, like=gpu.memory_total)}/{size(gpu.memory_total)}")
    return _labelled(f"gpu{one_line(gpu.label)}", " ".join(figures))


def _labelled(label: str, text: str) -> Content:
    return Content.assemble((f"{label} ", MUTED), text)
