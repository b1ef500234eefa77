"""Every call that a run has made to a model."""

from collections.abc import Sequence

from textual import events
from textual.binding import Binding
from textual.content import Content

from coachbox.runlog import Follower
from coachbox.runlog.records.ratings import open_items
from coachbox.tui.logs.browser import Browser
from coachbox.tui.logs.entries import EntryList
from coachbox.tui.logs.sources import CallSource, LogEntry, LogSource
from coachbox.tui.logs.text.pattern import Pattern
from coachbox.tui.logs.text.typeset import fit, margin, marked
from coachbox.tui.logs.wording import latency
from coachbox.tui.widgets import costs
from coachbox.tui.widgets.dialogs import Confirm
from coachbox.tui.widgets.words import LEVEL_STYLES, MUTED, one_line

_BESIDE_FROM = 150


class CallsScreen(Browser):
    """Lists model calls. A blind test hides them, as even their order tells whose they are."""

    # Not DEFAULT_CSS, which the app's rule for panes would beat.
    CSS = "CallsScreen.-beside .pane:focus { border-top: solid $accent; }"
    NOUN = "call"
    LEVEL_WORDS = {"info": "", "warning": "failed"}
    BINDINGS = [
        Binding("enter", "open", "Open", tooltip="Read the call's texts"),
        Binding("r", "role", "Role", tooltip="Only the calls of one role"),
        Binding("a", "agent", "Agent", tooltip="Only the calls for one agent"),
        Binding("l", "level", "Failed", tooltip="Only the calls that had a problem, or all"),
    ]

    def __init__(self, follower: Follower) -> None:
        super().__init__(follower, EntryList(self._rows, self._heading, self._when_empty))
        self._in_test = False
        self._revealed = False
        self._withheld = self._blind()

    def sources(self) -> Sequence[LogSource]:
        return [] if self._withheld else [CallSource(self.follower.run.calls)]

    def heading(self) -> str:
        return "Model calls"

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
        def reveal() -> None:
            self._revealed = True
            self.poll()

        if self._withheld:
            detail = "If you are the one who rates, the test will no longer be blind."
            Confirm("Show the calls?", detail).ask(reveal)
        else:
            super().action_open()

    def action_role(self) -> None:
        self.pick("role", sorted(self.follower.view.usage_by_role))

    def _heading(self, width: int) -> Content:
        cells = self._cells(width, "Role", "Agent", "In", "Out", "Cost", "Latency")
        last = "Match" if self.filter.pattern else "Reply"
        return Content.styled(f"{'Time':11}{cells}{last}", MUTED)

    def _rows(self, entry: LogEntry, width: int, pattern: Pattern) -> list[Content]:
        call, style = entry.call, LEVEL_STYLES[entry.level]
        assert call
        cells = self._cells(
            width,
            one_line(call.role[:50]),
            one_line((call.agent or "")[:50]),
            costs.tokens(call.usage, call.usage.input_tokens),
            costs.tokens(call.usage, call.usage.output_tokens),
            costs.cost(call.usage),
            latency(call.seconds),
        )
        row = margin(entry.time, entry.level) + Content.styled(cells, style)
        gist = fit(entry.text, width - row.cell_length).rstrip()
        return [row + marked(gist, style or MUTED, pattern)]

    def _cells(self, width: int, role: str, agent: str, *figures: str) -> str:
        names = fit(role, 9)
        if self.has_agents:
            names += f" {fit(agent, 9 if width < 110 else 14)}"
        sizes = zip(figures, (6, 7, 9, 8), strict=True)
        return f"{names} {''.join(text.rjust(n) for text, n in sizes)}  "

    def _blind(self) -> bool:
        """Whether a blind test is on. Its phase shows it before any of its items is asked."""
        if self._revealed:
            return False
        if population := self.follower.new_population():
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
