"""Rows of plain text in a few inks, of which only the changed cells are drawn again."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

Span = tuple[str, str]
"""Printable text and its ink, which is a name in `INKS` or empty."""
INKS = ("muted", "warning", "error", "good", "key", "strong", "rule", "match", "chosen")


class TextRow(NamedTuple):
    spans: tuple[Span, ...] = ()
    chosen: bool = False

    @property
    def cells(self) -> int:
        return sum(cell_len(text) for text, _ in self.spans)


class TextCanvas(Widget):
    """A subclass says what its rows are, and calls `redraw` when they may have changed."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"ink--{ink}" for ink in INKS}
    DEFAULT_CSS = """
    TextCanvas {
        width: 1fr;
        height: 1fr;
        & > .ink--muted { color: $text-muted; }
        & > .ink--warning { color: $warning; }
        & > .ink--error { color: $error; }
        & > .ink--good { color: $success; }
        & > .ink--key { color: $accent; text-style: bold; }
        & > .ink--strong { text-style: bold; }
        & > .ink--rule { color: $border-blurred; }
        & > .ink--match { color: $accent; text-style: bold reverse; }
        & > .ink--chosen { background: $panel; }
    }
    """

    cells_drawn = 0
    """Ever, which is about the bytes that it has cost the connection."""
    _rows: Sequence[TextRow] = ()

    def rows(self, width: int, height: int) -> Sequence[TextRow]:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        if not width or not height:
            return
        before, self._rows = self._rows, self.rows(width, height)[:height]
        for y, (old, new) in enumerate(zip_longest(before, self._rows, fillvalue=TextRow())):
            if old != new:
                cells = width if old.chosen != new.chosen else min(width, max(old.cells, new.cells))
                self.cells_drawn += cells
                self.refresh(Region(0, y, cells, 1))

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        row = self._rows[y] if y < len(self._rows) else TextRow()
        base = self.rich_style + self._ink("chosen" if row.chosen else "")
        strip = Strip([Segment(text, base + self._ink(ink)) for text, ink in row.spans if text])
        return strip.adjust_cell_length(self.size.width, base)

    def _ink(self, name: str) -> Style:
        return self.get_component_rich_style(f"ink--{name}", partial=True) if name else Style.null()
