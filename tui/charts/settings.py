"""Every setting in which the overlaid runs differ."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from coachbox.runlog.reading.formatting import counted
from coachbox.tui.charts.legend import LegendLines, badge
from coachbox.tui.widgets.reader import Reader
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.sheet import Sheet
from coachbox.tui.widgets.words import one_line, retitle, title

_WIDEST_VALUE = 40


class _Table(Rows[tuple[str, Sequence[str]]]):
    key_width = 0

    def describe(self, row: tuple[str, Sequence[str]], width: int) -> Content:
        return self.columns(Content(row[0]), [Content(value) for value in row[1]], width)

    def columns(self, key: Content, values: Sequence[Content], width: int) -> Content:
        first = max(1, min(self.key_width, width // 2))
        each = max(1, min(_WIDEST_VALUE, (width - first) // len(values) - 2))
        cells = [value.truncate(each, ellipsis=True, pad=True) for value in values]
        return Content("  ").join([key.truncate(first, ellipsis=True, pad=True), *cells])


class DifferencesScreen(Sheet):
    """A row for each setting, and the selected one's values in full."""

    DEFAULT_CSS = """
    DifferencesScreen {
        & _Table { height: 1fr; scrollbar-gutter: stable; scrollbar-size-vertical: 1; }
        & Reader { height: auto; max-height: 45%; padding: 0 1; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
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
        self._settings = list(settings.items())
        self._cursor = 0

    def body(self) -> ComposeResult:
        yield LegendLines()
        yield _Table(classes="pane")
        yield Reader(classes="pane")

    def on_mount(self) -> None:
        table = self.query_one(_Table)
        table.key_width = max(len("Setting"), *(len(key) for key, _ in self._settings))
        retitle(
            table, title("Differences", counted(len(self._settings), "setting"), "- is not set")
        )
        self.action_move(0)

    def on_resize(self) -> None:
        names = [badge(index) + Content(f" {name}") for index, name in enumerate(self._names)]
        key = Content.styled("Setting", "bold")
        self.query_one(LegendLines).show(
            [self.query_one(_Table).columns(key, names, self.size.width - 3)]
        )

    def on_rows_clicked(self, event: Rows.Clicked) -> None:
        self.action_move(event.index - self._cursor)

    def action_scroll_values(self, direction: int) -> None:
        self.query_one(Reader).turn_page(direction)

    def action_move(self, rows: int) -> None:
        self._cursor = max(0, min(self._cursor + rows, len(self._settings) - 1))
        self.query_one(_Table).set_rows(self._settings, self._cursor)
        key, values = self._settings[self._cursor]
        lines = [
            Content.assemble(badge(index), f" {name}  ", (value, "bold"))
            for index, (name, value) in enumerate(zip(self._names, values, strict=True))
        ]
        self.query_one(Reader).show(title(key), Content("\n").join(lines), key)
