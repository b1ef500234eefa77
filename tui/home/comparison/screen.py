"""Some runs' policies, measured now on the same seeds."""

from collections.abc import Sequence
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from coachbox.runlog import RunDirectory
from coachbox.runlog.reading.formatting import counted
from coachbox.runlog.records.scoreboard import PolicyScore, Scoreboard
from coachbox.tui.home.comparison import intervals, wording
from coachbox.tui.home.comparison.measurement import Measurement
from coachbox.tui.home.comparison.wording import figure_words, interval_words
from coachbox.tui.shell.timers import poll_while_open
from coachbox.tui.widgets import costs
from coachbox.tui.widgets.dialogs import StrictConfirm
from coachbox.tui.widgets.rows import Menu, Rows
from coachbox.tui.widgets.sheet import Sheet
from coachbox.tui.widgets.words import MUTED, one_line, prose, retitle, tell, title

_POLL_SECONDS = 0.2
_FACTOR = 4
_MARGIN = 3
"""The columns taken by the cursor, the gap at a row's end, and the scrollbar."""


class ComparisonScreen(Sheet):
    """Measures runs' policies side by side, until it is closed. It changes no run."""

    AUTO_FOCUS = "Menu"
    DEFAULT_CSS = """
    ComparisonScreen {
        & #table, & #bars { height: auto; max-height: 36%; margin-bottom: 1; }
        & #table > Static, & #bars > Static { height: 1; text-wrap: nowrap; }
        & #bars > Rows { height: 1fr; scrollbar-gutter: stable; scrollbar-size-vertical: 0; }
        & #notes { height: 1fr; padding: 0 1; scrollbar-size-vertical: 1; }
    }
    """
    BINDINGS = [
        Binding("x", "cancel", "Cancel", tooltip="Keep the results so far"),
        Binding("ctrl+c", "cancel", "Cancel", show=False),
        Binding("d", "differences", "Differences", tooltip="Draw them as the bars, or not"),
        Binding("plus,equals_sign", "again(1)", "More", key_display="+", tooltip="Four times"),
        Binding("minus", "again(-1)", "Fewer", key_display="-", tooltip="A quarter as many"),
        Binding("r", "again(0)", "Again", tooltip="Measure the latest checkpoints"),
        Binding("e", "dismiss", "Back", show=False),
    ]

    def __init__(self, runs: Sequence[RunDirectory], *, readonly: bool) -> None:
        super().__init__()
        self._runs, self._readonly = runs, readonly
        self._table: Menu[PolicyScore] = Menu()
        self._bars: Rows[PolicyScore] = Rows()
        self._headings, self._axis, self._notes = Static(), Static(), Static()
        self._measurement = Measurement()
        self._episodes: int | None = None
        self._paired = self._asked = False
        self._shown: object = None

    def body(self) -> ComposeResult:
        yield Vertical(self._headings, self._table, id="table", classes="pane")
        yield Vertical(self._axis, self._bars, id="bars", classes="pane")
        yield VerticalScroll(self._notes, id="notes", classes="pane")

    def on_mount(self) -> None:
        self._start()
        poll_while_open(self, _POLL_SECONDS, self._poll)

    def on_unmount(self) -> None:
        self._measurement.cancel()

    def on_resize(self) -> None:
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self._measurement.is_live if action == "cancel" else True

    def action_cancel(self) -> None:
        self._measurement.cancel()
        self._show()

    def action_differences(self) -> None:
        self._paired = not self._paired
        self._show()

    def action_again(self, direction: int) -> None:
        scoreboard = self._measurement.scoreboard
        if self._measurement.is_live and scoreboard and scoreboard.usage.llm_calls:
            tell(self, "Calls have been made. Cancel with x first, or let it finish.")
            return
        if direction:
            count = scoreboard.count if scoreboard else self._episodes or 100
            self._episodes = max(2, round(count * _FACTOR**direction))
        self._start()

    def _start(self) -> None:
        self._measurement.cancel()
        self._measurement, self._asked = Measurement(), False
        try:
            self._measurement.start(self._runs, self._episodes)
        except OSError as error:
            tell(self, f"Can't start a process to measure in: {error.strerror}.", failed=True)
        self._show()

    def _poll(self) -> None:
        if not self.is_active:
            return
        measurement, scoreboard = self._measurement, self._measurement.scoreboard
        if (scoreboard, measurement.running) != self._shown:
            self._shown = (scoreboard, measurement.running)
            self._show()
        if scoreboard and scoreboard.cost_preview and measurement.is_live and not self._asked:
            self._asked = True
            if self._readonly:
                measurement.allow_spending(False)
                return
            cost = "\n".join(map(one_line, scoreboard.cost_preview))
            detail = f"{cost}\n\nWith n, the free ones still play."
            amount = counted(scoreboard.count, scoreboard.unit)
            question = StrictConfirm(f"Spend money on {amount}?", detail)
            self.app.push_screen(question, lambda agreed: measurement.allow_spending(bool(agreed)))

    @on(Menu.Moved)
    def _show(self) -> None:
        scoreboard = self._measurement.scoreboard
        table, bars, notes = self.query(".pane")
        table.display = bars.display = scoreboard is not None
        retitle(notes, title("Notes" if scoreboard else "Measuring", self._status()))
        self.refresh_bindings()
        if scoreboard is None:
            self._notes.update(self._without_scores())
            return
        if self.focused is None or not self._table.selected:
            self.set_focus(self._table)
        width, cursor = self.app.size.width - _MARGIN, self._table.cursor
        names, selected = intervals.name_width(scoreboard, width), scoreboard.scores[cursor]
        table.styles.height = bars.styles.height = len(scoreboard.scores) + 2
        retitle(table, title("Measured alike", one_line(scoreboard.heading)))
        self._headings.update(intervals.headings(scoreboard, names, width))
        row = partial(intervals.table_row, scoreboard.count, names, self._measurement.is_live)
        self._table.set_rows(scoreboard.scores, cursor, row)

        drawn = intervals.IntervalBars(scoreboard.scores, selected, names, self._paired)
        name = "Difference" if self._paired else wording.titles(scoreboard)[0].capitalize()
        retitle(bars, title(name, "95% intervals", f"against {one_line(selected.name)}"))
        self._axis.update(drawn.axis(width + 1))
        self._bars.set_rows(scoreboard.scores, cursor, drawn.row)
        self._notes.update(Content("\n").join(self._remarks(scoreboard, selected)))

    def _status(self) -> str:
        measurement, scoreboard = self._measurement, self._measurement.scoreboard
        if scoreboard is None:
            return counted(len(self._runs), "run")
        done = sum(score.state == "finished" for score in scoreboard.scores)
        ending = "cancelled" if measurement.cancelled else "ended"
        state = "measuring" if measurement.is_live else ending
        status = f"{state}, {done} of {len(scoreboard.scores)} done"
        if not scoreboard.usage.llm_calls:
            return status
        # Calls that were under way when it was cancelled may be billed too.
        at_least = "at least " if measurement.cancelled else ""
        return f"{status}, cost {at_least}{costs.cost(scoreboard.usage)}"

    def _without_scores(self) -> Content:
        if self._measurement.problem:
            advice = "Mark other runs, or use `coachbox eval`, which takes the flags."
            problem = prose(self._measurement.problem)
            return Content.assemble((problem, "$error"), "\n\n", (advice, MUTED))
        if self._measurement.is_live:
            return Content.styled("Loading the policies…", MUTED)
        return Content.styled("Nothing was measured. r starts again.", MUTED)

    def _remarks(self, scoreboard: Scoreboard, selected: PolicyScore) -> list[Content]:
        problem = self._measurement.problem
        lines = [Content.styled(prose(problem), "$error")] if problem else []
        lines += [Content.styled(prose(one), "$warning") for one in wording.remarks(scoreboard)]
        if scoreboard.cost_preview and self._readonly:
            lines.append(Content.styled("With --readonly, nothing is spent.", "$warning"))
        for score in scoreboard.scores:
            if gap := score.gaps.get(selected.name):
                span = f"{figure_words(gap.mean, '+')} ({interval_words(gap.interval, '+')})"
                lines.append(Content(f"{one_line(score.name)}: {span}, {gap.verdict}"))
        if len(scoreboard.scores) > 1:
            how = f"Differences are from the selected policy, {wording.pairing(scoreboard)}."
            lines.append(Content.styled(how, MUTED))
        return lines
