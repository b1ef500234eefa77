"""Every call that a run has made to a model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from textual import events
from textual.binding import Binding
from textual.content import Content

from coachbox.runlog import Follower
from coachbox.runlog.records.events import Level
from coachbox.runlog.records.population import PopulationView
from coachbox.runlog.records.ratings import open_items
from coachbox.tui.logs.browser import Browser
from coachbox.tui.logs.entries import EntryList
from coachbox.tui.logs.sources import CallSource, LogEntry, LogSource
from coachbox.tui.logs.text.pattern import Pattern
from coachbox.tui.logs.wording import call_heading, call_rows
from coachbox.tui.widgets import costs
from coachbox.tui.widgets.dialogs import Confirm

_BESIDE_FROM = 150


class CallsScreen(Browser):
    """Lists model calls. A blind test hides them, as even their order tells whose they are."""

    # Not DEFAULT_CSS, which the app's rule for panes would beat.
    CSS = "CallsScreen.-beside .pane:focus { border-top: solid $accent; }"
    NOUN = "call"
    BINDINGS = [
        Binding("enter", "open", "Open", tooltip="Read the call's texts"),
        Binding("r", "role", "Role", tooltip="Only the calls of one role"),
        Binding("a", "agent", "Agent", tooltip="Only the calls for one agent"),
        Binding("l", "level", "Failed", tooltip="Only the calls that had a problem, or all"),
    ]

    def __init__(self, follower: Follower) -> None:
        super().__init__(follower, EntryList(self._rows, self._heading, self._when_empty))
        self._population_stamp: int | None = None
        self._in_test = False
        self._revealed = False
        self._withheld = self._blind()

    def sources(self) -> Sequence[LogSource]:
        return [] if self._withheld else [CallSource(self.follower.run.calls)]

    def heading(self) -> Sequence[str]:
        role = f"role {self.filter.role}" if self.filter.role else ""
        return ["Model calls", "" if self.filter.level == "info" else "failed", role]

    def poll(self) -> None:
        if self._withheld != self._blind():
            self._withheld = not self._withheld
            self.set_reading(False)
            self.refilter(self.filter, "end")
        super().poll()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= _BESIDE_FROM, "-beside")
        self.on_entry_list_changed()
        self.refresh_bindings()

    def action_open(self) -> None:
        def reveal(confirmed: bool | None) -> None:
            self._revealed = bool(confirmed)
            self.poll()

        if self._withheld:
            detail = "If you are the one who rates, the test will no longer be blind."
            self.app.push_screen(Confirm("Show the calls?", detail), reveal)
        else:
            super().action_open()

    def action_role(self) -> None:
        self.pick("role", sorted(self.follower.view.usage_by_role))

    def action_level(self) -> None:
        level: Level = "warning" if self.filter.level == "info" else "info"
        self.refilter(replace(self.filter, level=level))

    def _heading(self, width: int) -> Content:
        last = "Match" if self.filter.pattern else "Reply"
        return call_heading(width, last, agents=self.has_agents)

    def _rows(self, entry: LogEntry, width: int, pattern: Pattern) -> list[Content]:
        return call_rows(entry, width, pattern, agents=self.has_agents)

    def _blind(self) -> bool:
        """Whether a blind test is on. Its phase shows it before any of its items is asked."""
        if self._revealed:
            return False
        path = self.follower.run.population
        with suppress(OSError, ValueError):
            if (stamp := path.stat().st_mtime_ns) != self._population_stamp:
                population = PopulationView.model_validate_json(path.read_bytes())
                self._population_stamp = stamp
                self._in_test = population.rated and population.phase == "test"
        items = open_items(self.follower.view.asks.values())
        return self._in_test or any(item.purpose == "test" for _, item in items)

    def _when_empty(self) -> str:
        if self._withheld:
            return (
                "The blind test is not over, and the calls would tell which response is the "
                "champion's. They come back when it ends. Enter shows them anyway."
            )
        if self.filter:
            return "No call passes the filter. c clears it."
        if not costs.spends(self.follower.view) and self.follower.state != "starting":
            return "This run calls no language model. Esc goes back."
        return "No call has ended yet. Each appears here when it does."
