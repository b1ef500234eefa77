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
from coachbox.runlog.records.scoreboard import PolicyScore, Scoreboard, figure_words, interval_words
from coachbox.tui.home.comparison import intervals
from coachbox.tui.services import Measurement, Services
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

    def __init__(self, runs: Sequence[RunDirectory], services: Services, *, readonly: bool) -> None:
        super().__init__()
        self._runs, self._services, self._readonly = runs, services, readonly
        self._table: Menu[PolicyScore] = Menu()
        self._bars: Rows[PolicyScore] = Rows()
        self._headings, self._axis, self._notes = Static(), Static(), Static()
        self._measurement: Measurement | None = None
        self._episodes: int | None = None
        self._paired = self._asked = self._cancelled = False
        self._shown: object = None

    def body(self) -> ComposeResult:
        yield Vertical(self._headings, self._table, id="table", classes="pane")
        yield Vertical(self._axis, self._bars, id="bars", classes="pane")
        yield VerticalScroll(self._notes, id="notes", classes="pane")

    def on_mount(self) -> None:
        self._start()
        poll_while_open(self, _POLL_SECONDS, self._poll)

    def on_unmount(self) -> None:
        if self._measurement:
            self._measurement.cancel()

    def on_resize(self) -> None:
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self._is_live if action == "cancel" else True

    def action_cancel(self) -> None:
        if self._measurement:
            self._measurement.cancel()
        self._cancelled = True
        self._show()

    def action_differences(self) -> None:
        self._paired = not self._paired
        self._show()

    def action_again(self, direction: int) -> None:
        board = self._measurement.board if self._measurement else None
        if self._is_live and board and board.usage.llm_calls:
            tell(self, "Calls have been made. Cancel with x first, or let it finish.")
            return
        if direction:
            count = board.count if board else self._episodes or 100
            self._episodes = max(2, round(count * _FACTOR**direction))
        self._start()

    @property
    def _is_live(self) -> bool:
        return bool(self._measurement and not (self._measurement.over or self._cancelled))

    def _start(self) -> None:
        if self._measurement:
            self._measurement.cancel()
        self._asked = self._cancelled = False
        try:
            self._measurement = self._services.measure(self._runs, self._episodes)
        except OSError as error:
            self._measurement = None
            tell(self, f"Can't start a process to measure in: {error.strerror}.", failed=True)
        self._show()

    def _poll(self) -> None:
        measurement = self._measurement
        if not (measurement and self.is_active):
            return
        board = measurement.board
        if (board, measurement.over) != self._shown:
            self._shown = (board, measurement.over)
            self._show()
        if board and board.outlay and self._is_live and not self._asked:
            self._asked = True
            if self._readonly:
                measurement.allow_spending(False)
                return
            detail = "\n".join(
                [*map(one_line, board.outlay), "", "With n, the free ones still play."]
            )
            question = StrictConfirm(f"Spend money on {board.amount}?", detail)
            self.app.push_screen(question, lambda agreed: measurement.allow_spending(bool(agreed)))

    @on(Menu.Moved)
    def _show(self) -> None:
        board = self._measurement.board if self._measurement else None
        table, bars, notes = self.query(".pane")
        table.display = bars.display = board is not None
        retitle(notes, title("Notes" if board else "Measuring", self._status()))
        self.refresh_bindings()
        if board is None:
            self._notes.update(self._without_a_board())
            return
        if self.focused is None or not self._table.selected:
            self.set_focus(self._table)
        width, cursor = self.app.size.width - _MARGIN, self._table.cursor
        names, selected = intervals.name_width(board, width), board.marks[cursor]
        table.styles.height = bars.styles.height = len(board.marks) + 2
        retitle(table, title("Measured alike", one_line(board.subject)))
        self._headings.update(intervals.headings(board, names, width))
        row = partial(intervals.table_row, board, names, self._is_live)
        self._table.set_rows(board.marks, cursor, row)

        drawn = intervals.IntervalBars(board, selected, names, self._paired)
        name = "Difference" if self._paired else board.figure.capitalize()
        retitle(bars, title(name, "95% intervals", f"against {one_line(selected.name)}"))
        self._axis.update(drawn.axis(width + 1))
        self._bars.set_rows(board.marks, cursor, drawn.row)
        self._notes.update(Content("\n").join(self._remarks(board, selected)))

    def _status(self) -> str:
        measurement = self._measurement
        if not (measurement and (board := measurement.board)):
            return counted(len(self._runs), "run")
        done = sum(mark.state == "finished" for mark in board.marks)
        state = "measuring" if self._is_live else "cancelled" if self._cancelled else "ended"
        status = f"{state}, {done} of {len(board.marks)} done"
        if not board.usage.llm_calls:
            return status
        # Calls that were under way when it was cancelled may be billed too.
        return f"{status}, cost {'at least ' if self._cancelled else ''}{costs.cost(board.usage)}"

    def _without_a_board(self) -> Content:
        if self._measurement and self._measurement.problem:
            advice = "Mark other runs, or use `coachbox eval`, which takes the flags."
            problem = prose(self._measurement.problem)
            return Content.assemble((problem, "$error"), "\n\n", (advice, MUTED))
        words = (
            "Loading the policies…" if self._is_live else "Nothing was measured. r starts again."
        )
        return Content.styled(words, MUTED)

    def _remarks(self, board: Scoreboard, selected: PolicyScore) -> list[Content]:
        problem = self._measurement and self._measurement.problem
        lines = [Content.styled(prose(problem), "$error")] if problem else []
        lines += [Content.styled(prose(remark), "$warning") for remark in board.remarks]
        if board.outlay and self._readonly:
            lines.append(Content.styled("With --readonly, nothing is spent.", "$warning"))
        for mark in board.marks:
            if gap := mark.gaps.get(selected.name):
                span = f"{figure_words(gap.mean, '+')} ({interval_words(gap.interval, '+')})"
                lines.append(Content(f"{one_line(mark.name)}: {span}, {gap.verdict}"))
        if len(board.marks) > 1:
            how = f"Differences are from the selected policy, {board.pairing}."
            lines.append(Content.styled(how, MUTED))
        return lines
