"""Every setting in which the overlaid runs differ."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from coachbox.runlog.reading.formatting import counted
from coachbox.tui.charts.legend import LegendLines, badge
from coachbox.tui.widgets.reader import Reader
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.sheet import Sheet
from coachbox.tui.widgets.words import one_line, retitle, title

_WIDEST_VALUE = 40


class DifferencesScreen(Sheet):
    """A row for each setting, and the selected one's values in full."""

    DEFAULT_CSS = """
    DifferencesScreen {
        & Rows { height: 1fr; scrollbar-gutter: stable; scrollbar-size-vertical: 1; }
        & Reader { height: auto; max-height: 45%; padding: 0 1; }
    }
    """
    BINDINGS = [
        Binding("up,k", "move(-1)", "Previous setting", show=False),
        Binding("down,j", "move(1)", "Next setting", show=False),
        Binding("pageup", "move(-10)", "Ten settings back", show=False),
        Binding("pagedown", "move(10)", "Ten settings on", show=False),
        Binding("space", "scroll_values(1)", "Scroll a long value down", show=False),
        Binding("b", "scroll_values(-1)", "Scroll a long value up", show=False),
    ]

    def __init__(self, names: Sequence[str], settings: dict[str, list[str]]) -> None:
        super().__init__()
        self._names = [one_line(name) for name in names]
        self._settings = settings
        self._key_width = max(map(len, ["Setting", *settings]))
        self._table: Rows[str] = Rows(classes="pane")

    def body(self) -> ComposeResult:
        yield from (LegendLines(), self._table, Reader(classes="pane"))

    def on_mount(self) -> None:
        count = counted(len(self._settings), "setting")
        retitle(self._table, title("Differences", count, "- is not set"))
        self.action_move(0)

    def on_resize(self) -> None:
        names = [badge(index) + Content(f" {name}") for index, name in enumerate(self._names)]
        heading = self._columns(Content.styled("Setting", "bold"), names, self.size.width - 3)
        self.query_one(LegendLines).update([heading])

    def on_rows_clicked(self, event: Rows.Clicked) -> None:
        self.action_move(event.index - self._table.cursor)

    def action_scroll_values(self, direction: int) -> None:
        self.query_one(Reader).turn_page(direction)

    def action_move(self, rows: int) -> None:
        self._table.set_rows(list(self._settings), self._table.cursor + rows, self._describe)
        key = self._table.rows[self._table.cursor]
        lines = [
            Content.assemble(badge(index), f" {name}  ", (self._settings[key][index], "bold"))
            for index, name in enumerate(self._names)
        ]
        self.query_one(Reader).show(title(key), Content("\n").join(lines), key)

    def _describe(self, key: str, width: int) -> Content:
        return self._columns(Content(key), list(map(Content, self._settings[key])), width)

    def _columns(self, key: Content, values: Sequence[Content], width: int) -> Content:
        first = max(1, min(self._key_width, width // 2))
        each = max(1, min(_WIDEST_VALUE, (width - first) // len(values) - 2))
        cells = [value.truncate(each, ellipsis=True, pad=True) for value in values]
        return Content("  ").join([key.truncate(first, ellipsis=True, pad=True), *cells])
