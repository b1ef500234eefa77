"""The host's machine, and where the run's time goes."""

import copy
import time

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content

from coachbox.runlog import Follower
from coachbox.runlog.reading.formatting import counted, short_duration
from coachbox.runlog.records.machine import Machine, MachineFile
from coachbox.tui.machine import panes
from coachbox.tui.machine.figures import size, work_shares
from coachbox.tui.shell.timers import poll_while_open
from coachbox.tui.widgets.lines import Lines
from coachbox.tui.widgets.sheet import Sheet
from coachbox.tui.widgets.words import MUTED, one_line, retitle, title

_POLL_SECONDS = 0.5
_TALLEST = 6
_STALE_READINGS = 8


class MachineScreen(Sheet):
    """The meters that the host has published. The viewer's own machine plays no part."""

    DEFAULT_CSS = """
    MachineScreen > #meters { height: 1fr; scrollbar-size-vertical: 1; scrollbar-gutter: stable; }
    MachineScreen #meters > Lines { height: auto; padding: 0 1; margin-bottom: 1; }
    MachineScreen #meters > #time { margin-bottom: 0; }
    """
    BINDINGS = [Binding("m", "dismiss", "Back", show=False)]

    def __init__(self, follower: Follower) -> None:
        super().__init__()
        self._follower = copy.copy(follower)
        self._file = MachineFile(follower.run)
        self._changed_at = time.monotonic()
        """When the file last changed, by our own clock, since the host's may differ."""
        self._machine: Machine | None = None
        self._shown: object = None

    def body(self) -> ComposeResult:
        with VerticalScroll(id="meters"):
            for name in ("system", "gpus", "time"):
                yield Lines(id=name, classes="pane")

    def on_mount(self) -> None:
        self._update()
        poll_while_open(self, _POLL_SECONDS, self._poll)

    def on_resize(self) -> None:
        self._update()

    def _poll(self) -> None:
        if self.is_active:
            self._follower.catch_up()
            self._update()

    def _update(self) -> None:
        machine, live = self._file.latest(), self._follower.alive
        if machine is not self._machine:
            self._machine, self._changed_at = machine, time.monotonic()
        silence = time.monotonic() - self._changed_at
        stale = bool(live and machine and silence > _STALE_READINGS * max(1, machine.interval))
        shown = (self._changed_at, live, stale, self._follower.state, self.app.size)
        if shown == self._shown:
            return
        self._shown = shown
        system, gpus, clock = self.query(".pane").results(Lines)
        gpus.display = bool(machine and machine.reading)
        clock.display = machine is not None
        if machine is None or machine.reading is None:
            retitle(system, title("Machine", one_line(machine.host) if machine else ""))
            system.update([Content.styled(line, MUTED) for line in self._why_no_reading()])
        if machine is None:
            return
        width = self.app.size.width - 3
        spent = list(panes.time_lines(machine, width, live=live))
        worked = sum(machine.seconds[name] for name in work_shares(machine.seconds))
        retitle(clock, title(f"Where time {'goes' if live else 'went'}", short_duration(worked)))
        clock.update(spent)
        if machine.reading:
            self._show_meters(machine, width, len(spent), stale=stale)

    def _show_meters(self, machine: Machine, width: int, taken: int, *, stale: bool) -> None:
        reading, follower = machine.reading, self._follower
        assert reading
        system, gpus, _ = self.query(".pane").results(Lines)
        meters = panes.system_meters(reading)
        spare = self.app.size.height - taken - max(1, len(reading.gpus)) - 8
        height = max(1, min(_TALLEST, spare // (len(meters) + 2 * len(reading.gpus))))
        if stale:
            when = Content.styled("readings have stopped", "$warning")
        elif follower.alive:
            when = Content(f"last {short_duration(panes.history_seconds(machine, width))}")
        else:
            when = Content.styled("as the run left it", "$warning")
        processes = "1 process" if reading.processes == 1 else f"{reading.processes} processes"
        peak = f"peak {size(machine.peak_memory)}"
        retitle(system, title("Machine", one_line(machine.host), when, processes, peak))
        system.update(
            [row for one in meters for row in panes.meter_lines(machine, one, width, height)]
        )
        retitle(gpus, title("GPUs", counted(len(reading.gpus), "device") if reading.gpus else ""))
        gpus.update(list(panes.gpu_lines(machine, width, height)))

    def _why_no_reading(self) -> list[str]:
        if self._follower.alive or self._follower.state == "queued":
            return ["Waiting for the host's first reading."]
        return ["No host of this run has left a reading.", "The meters start when it next trains."]
