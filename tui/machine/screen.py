"""The host's machine, and where the run's time goes."""

import copy
import time

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content

from coachbox.runlog import Follower
from coachbox.runlog.reading.formatting import counted, short_duration
from coachbox.runlog.records.machine import Machine, Reading
from coachbox.tui.machine.figures import size, work_shares
from coachbox.tui.machine.panes import MeterPanes, time_lines
from coachbox.tui.shell.timers import poll_while_open
from coachbox.tui.widgets.lines import Lines
from coachbox.tui.widgets.sheet import Sheet
from coachbox.tui.widgets.words import MUTED, one_line, retitle, title

_POLL_SECONDS = 0.5
_TALLEST = 6
_SYSTEM_METERS = 4
_STALE_READINGS = 8


class MachineScreen(Sheet):
    """The meters that the host has published. The viewer's own machine plays no part."""

    DEFAULT_CSS = """
    MachineScreen > #meters { height: 1fr; scrollbar-size-vertical: 1; scrollbar-gutter: stable; }
    MachineScreen #meters > Lines { height: auto; padding: 0 1; margin-bottom: 1; }
    MachineScreen #meters > #time { margin-bottom: 0; }
    """
    BINDINGS = [Binding("m", "back", "Back", show=False)]

    def __init__(self, follower: Follower) -> None:
        super().__init__()
        self._follower = copy.copy(follower)
        self._changed_at = time.monotonic()
        """When the file last changed, by our own clock, since the host's may differ."""
        self._machine: Machine | None = None
        self._system, self._gpus = Lines(classes="pane"), Lines(classes="pane")
        self._time = Lines(id="time", classes="pane")

    def body(self) -> ComposeResult:
        yield VerticalScroll(self._system, self._gpus, self._time, id="meters")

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
        if changed := self._follower.new_machine():
            self._machine, self._changed_at = changed, time.monotonic()
        machine, live = self._machine, self._follower.alive
        self._gpus.display = bool(machine and machine.reading)
        self._time.display = machine is not None
        if machine is None or machine.reading is None:
            retitle(self._system, title("Machine", one_line(machine.host) if machine else ""))
            self._system.update([Content.styled(line, MUTED) for line in self._why_no_reading()])
        if machine is None:
            return
        width, height = self.app.size.width - 3, self.app.size.height
        spent = list(time_lines(machine, width, live=live))
        worked = short_duration(sum(machine.seconds[name] for name in work_shares(machine.seconds)))
        retitle(self._time, title(f"Where time {'goes' if live else 'went'}", worked))
        self._time.update(spent)
        if machine.reading:
            self._show_meters(machine, machine.reading, width, height - len(spent))

    def _show_meters(self, machine: Machine, reading: Reading, width: int, height: int) -> None:
        gpus = len(reading.gpus)
        each = (height - max(1, gpus) - 8) // (_SYSTEM_METERS + 2 * gpus)
        meters = MeterPanes(machine, reading, width, max(1, min(_TALLEST, each)))
        if not self._follower.alive:
            when = Content.styled("as the run left it", "$warning")
        elif time.monotonic() - self._changed_at > _STALE_READINGS * max(1, machine.interval):
            when = Content.styled("readings have stopped", "$warning")
        else:
            when = Content(f"last {short_duration(meters.history_seconds)}")
        processes = "1 process" if reading.processes == 1 else f"{reading.processes} processes"
        peak = f"peak {size(machine.peak_memory)}"
        retitle(self._system, title("Machine", one_line(machine.host), when, processes, peak))
        self._system.update(meters.system())
        retitle(self._gpus, title("GPUs", counted(gpus, "device") if gpus else ""))
        self._gpus.update(list(meters.gpus()))

    def _why_no_reading(self) -> list[str]:
        if self._follower.alive or self._follower.state == "queued":
            return ["Waiting for the host's first reading."]
        return ["No host of this run has left a reading.", "The meters start when it next trains."]
