"""The latest of the run's log, on the progress page."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from textual.content import Content

from coachbox.runlog.reading.formatting import LogLine, printable
from coachbox.tui.logs.text.pager import CACHED_PARAGRAPHS, Pager
from coachbox.tui.logs.text.typeset import margin, wrapped
from coachbox.tui.widgets.words import LEVEL_STYLES, MUTED, retitle, title

_LONGEST = 4000


class LogPane(Pager):
    """The end of the log. It follows the newest line unless the user has scrolled back."""

    BORDER_TITLE = " Log "

    _lines: tuple[LogLine, ...] = ()
    _following = True

    def show(self, log: tuple[LogLine, ...]) -> None:
        if log is self._lines:
            return
        if not self._following:  # Lines leave at the front, so the same one has another index.
            index, row = self.top
            self.top = bisect_left(log, self._lines[index].seq, key=lambda line: line.seq), row
        self._lines, self.count = log, len(log)
        self.redraw()

    def paragraph(self, index: int) -> Sequence[Content]:
        return _wrapped(self._lines[index], self.size.width)

    def rows(self, width: int, height: int) -> Sequence[Content]:
        if self._following:
            self.top = (self.count, 0)
        return super().rows(width, height) or [
            Content.styled("Nothing has been logged yet.", MUTED)
        ]

    def scrolled(self) -> None:
        self._following = self.at_end
        note = "" if self.at_end else "scrolled back; End follows, g has it all"
        retitle(self, title("Log", note))


@lru_cache(CACHED_PARAGRAPHS)
def _wrapped(line: LogLine, width: int) -> list[Content]:
    text = printable(line.text[:_LONGEST]) + ("…" if len(line.text) > _LONGEST else "")
    return wrapped(text, width, LEVEL_STYLES[line.level], head=margin(line.time, line.level))
