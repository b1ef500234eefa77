"""The latest of the run's log, on the progress page."""

from bisect import bisect_left
from collections.abc import Sequence

from coachbox.runlog.reading.formatting import LogLine, printable
from coachbox.tui.logs.text.canvas import TextRow
from coachbox.tui.logs.text.pager import Pager
from coachbox.tui.logs.text.typeset import INK_OF, Spans, hanging, margin, wrapped
from coachbox.tui.widgets.words import retitle, title

_LONGEST = 4000


class LogPane(Pager):
    """Follows the newest line, unless the user has scrolled back."""

    _lines: tuple[LogLine, ...] = ()
    _following = True

    def on_mount(self) -> None:
        retitle(self, title("Log"))

    def show(self, log: tuple[LogLine, ...]) -> None:
        if log is self._lines:
            return
        if not self._following:  # Lines leave at the front, so the same one has another index.
            index, row = self.top
            self.top = bisect_left(log, self._lines[index].seq, key=lambda line: line.seq), row
        self._lines, self.count = log, len(log)
        self.redraw()

    def identity(self, index: int) -> object:
        return self._lines[index]

    def typeset(self, index: int, width: int) -> list[Spans]:
        line = self._lines[index]
        text = printable(line.text[:_LONGEST]) + "…" * (len(line.text) > _LONGEST)
        head = margin(line.time, line.level)
        return hanging(head, wrapped(text, width - TextRow(head).cells, INK_OF[line.level]))

    def rows(self, width: int, height: int) -> Sequence[TextRow]:
        if self._following:
            self.top = (self.count, 0)
        return super().rows(width, height) or [
            TextRow((("Nothing has been logged yet.", "muted"),))
        ]

    def scrolled(self) -> None:
        self._following = self.at_end
        retitle(
            self, title("Log", "" if self.at_end else "scrolled back; End follows, g has it all")
        )
