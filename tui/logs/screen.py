"""The whole log of a run, and its host's own."""

from collections.abc import Sequence

from textual.binding import Binding

from coachbox.runlog import Follower
from coachbox.tui.logs.browser import Browser
from coachbox.tui.logs.entries import EntryList
from coachbox.tui.logs.filters import Filter
from coachbox.tui.logs.sources import CallSource, Events, HostLog, LogSource
from coachbox.tui.logs.window import Place
from coachbox.tui.logs.wording import log_rows


class LogScreen(Browser):
    """Browses the run's log or the host's. Each keeps its own filter and place."""

    NOUN = "line"
    LEVEL_WORDS = {"info": "", "warning": "warnings and errors", "error": "errors"}
    BINDINGS = [
        Binding("l", "level", "Level", tooltip="Everything, warnings and errors, or only errors"),
        Binding("a", "agent", "Agent", tooltip="Lines that name an agent, and its model calls"),
        Binding("h", "host_log", "Host log", tooltip="What the process printed, or back"),
        Binding("v", "range", "Range", tooltip="Start or drop a range of lines to copy"),
        Binding("enter", "open", "Open the line or the call", show=False),
    ]

    def __init__(self, follower: Follower) -> None:
        super().__init__(follower, EntryList(log_rows, None, self._when_empty))
        self._of_host = False
        self._unit = follower.view.plan.unit
        self._other: tuple[Filter, Place] = (Filter(), "end")

    def sources(self) -> Sequence[LogSource]:
        run = self.follower.run
        if self._of_host:
            return [HostLog(run.host_log)]
        self._unit = self.follower.view.plan.unit
        events = Events(run.events, self._unit)
        return [events, CallSource(run.calls)] if self.filter.agent else [events]

    def heading(self) -> str:
        return "Host log" if self._of_host else "Log"

    def note(self) -> str:
        if self._of_host or self.follower.state not in ("failed", "dead"):
            return ""
        return f"! Run {self.follower.state}. The host's log (h) may say why."

    def poll(self) -> None:
        if not self._of_host and self._unit != self.follower.view.plan.unit:
            self.refilter(self.filter)
        super().poll()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if self._of_host and action in ("level", "agent"):
            return False
        return super().check_action(action, parameters)

    def action_host_log(self) -> None:
        self._of_host = not self._of_host
        other, self._other = self._other, (self.filter, self.entries.place)
        self.refilter(*other)
        self.refresh_bindings()

    def action_range(self) -> None:
        self.entries.toggle_range()

    def _when_empty(self) -> str:
        if self.filter:
            return "No line passes the filter. c clears it."
        if self._of_host:
            return (
                "host.log is empty. It gets the traceback of a failure, and whatever a detached "
                "host prints. h goes back to the run's log."
            )
        return "Nothing has been logged yet. Lines appear here as the run writes them."
