"""The machine's meters, in one row."""

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog import Follower
from coachbox.runlog.records.machine import Gpu, Machine, MachineFile, Reading
from coachbox.runlog.stopwatch import PAUSED
from coachbox.tui.machine.figures import NEARLY_FULL, own_gpus, percent, size, work_shares
from coachbox.tui.widgets.words import MUTED, one_line

_GAP = "   "


class MachineLine(Widget):
    """As much as fits. With no host, it tells only where the time went."""

    DEFAULT_CSS = "MachineLine { display: none; height: 1; text-wrap: nowrap; }"

    _file: MachineFile | None = None
    _parts: tuple[Content, ...] = ()
    _shown: tuple[Machine | None, bool] = (None, False)

    def show(self, follower: Follower) -> None:
        if self._file is None or self._file.run is not follower.run:
            self._file = MachineFile(follower.run)
        machine, live = self._file.latest(), follower.alive
        if machine is self._shown[0] and live == self._shown[1]:
            return
        self._shown = (machine, live)
        parts = _parts(machine, live=live) if machine else ()
        if [part.markup for part in parts] != [part.markup for part in self._parts]:
            self._parts = parts
            self.display = bool(parts)
            self.refresh()

    def render(self) -> Content:
        line = Content()
        for part in self._parts:
            longer = line + _GAP + part if line else part
            if line and longer.cell_length > self.size.width:
                break
            line = longer
        return line.truncate(self.size.width, ellipsis=True)


def _parts(machine: Machine, *, live: bool) -> tuple[Content, ...]:
    parts = _meters(machine.reading) if live and machine.reading else []
    lately = machine.recent_seconds
    working = live and 2 * lately.get(PAUSED, 0) < sum(lately.values())
    shares = work_shares(lately if working else machine.seconds)
    for place, (name, share) in enumerate(shares.items()):
        if share >= 0.02:
            start = "" if place else "time "
            parts.append(
                Content.assemble((start, MUTED), percent(share), (f" {one_line(name)}", MUTED))
            )
    return tuple(parts)


def _meters(reading: Reading) -> list[Content]:
    memory = _labelled("mem", size(reading.run_memory))
    if (taken := reading.shares()["memory"] or 0) >= NEARLY_FULL:
        memory += Content.styled(f" (machine {percent(taken)} full)", "$warning")
    cpu = _labelled("cpu", f"{reading.run_cores:.1f}/{reading.allowed_cores}")
    # In a container the driver may not say whose memory is whose.
    gpus = own_gpus(reading.gpus) or (reading.gpus if len(reading.gpus) == 1 else ())
    return [cpu, memory, *(_gpu(gpu) for gpu in gpus if gpu.load is not None or gpu.memory_total)]


def _gpu(gpu: Gpu) -> Content:
    figures = [] if gpu.load is None else [percent(gpu.load)]
    if gpu.memory_used is not None and gpu.memory_total:
        figures.append(f"{size(gpu.memory_used, like=gpu.memory_total)}/{size(gpu.memory_total)}")
    return _labelled(f"gpu{one_line(gpu.label)}", " ".join(figures))


def _labelled(label: str, text: str) -> Content:
    return Content.assemble((f"{label} ", MUTED), text)
