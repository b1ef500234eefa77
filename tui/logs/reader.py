"""One model call, or one long line, in full."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import ClassVar

from textual.binding import Binding, BindingType

from coachbox.runlog.reading.formatting import printable
from coachbox.tui.logs.text.canvas import Span, TextRow
from coachbox.tui.logs.text.pager import Pager
from coachbox.tui.logs.text.pattern import Pattern, SlowPatternError
from coachbox.tui.logs.text.typeset import Spans, wrapped
from coachbox.tui.logs.wording import Document
from coachbox.tui.widgets.words import retitle, title

# A paragraph is some whole lines, or a piece of a very long one, so that each wraps in no time.
_PARAGRAPH = re.compile(r"(.{1,2000})(?:\n|\Z)|(.{1,2000}) |(.{1,2000})", re.DOTALL)


class EntryReader(Pager):
    """A document's parts one under another. The chosen one is what gets copied."""

    FILLS = False  # A part that is chosen starts at the top, unless all of them fit.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "match(1)", "Next match", show=False),
        Binding("N", "match(-1)", "Previous match", show=False),
    ]

    document = Document("", (), ())
    part = 0
    _wanted = "Prompt"
    _pattern = Pattern()
    _paragraphs: Sequence[tuple[int, str | None]] = ()
    """Each with its part. None stands for the heading."""
    _headings: Sequence[int] = ()
    _visited = (0, -1)

    def show(self, document: Document, pattern: Pattern) -> None:
        """Opens at the first match, or else at the part that was chosen last."""
        self.document, self._pattern = document, pattern
        parts = [
            [None, *(match[match.lastindex or 0] for match in _PARAGRAPH.finditer(text)), ""]
            for _, text in document.parts
        ]
        self._paragraphs = [(number, text) for number, part in enumerate(parts) for text in part]
        self._headings = [0, *accumulate(map(len, parts))][:-1]
        self.count = max(0, len(self._paragraphs) - 1)
        names = [name for name, _ in document.parts]
        self.part = names.index(self._wanted) if self._wanted in names else 0
        self.top = (self._headings[self.part] if parts else 0, 0)
        self._visited = (0, -1)
        retitle(self, title(document.title))
        self.action_match(1)
        self.redraw()

    def choose(self, step: int) -> None:
        if parts := self.document.parts:
            self.part = (self.part + step) % len(parts)
            self._wanted = parts[self.part][0]
            self.top = (self._headings[self.part], 0)
            self.redraw()

    def action_match(self, direction: int) -> None:
        """To the next row with a match, round the ends."""
        if not self._pattern or not self.count or not self.size.width:
            return
        first, row = self._visited
        for step in range(self.count + 1):
            index = (first + direction * step) % self.count
            for found in self._matching_rows(index)[::direction]:
                if step or (found - row) * direction > 0:
                    self._visited, self.part = (index, found), self._paragraphs[index][0]
                    self.top = self._moved(self._visited, -2)
                    self.redraw()
                    return

    def on_show(self) -> None:
        if self._visited == (0, -1):  # Rows have no places until there is a width.
            self.action_match(1)

    def identity(self, index: int) -> object:
        part, text = self._paragraphs[index]
        return (text, self._pattern) if text is not None else self._heading(part)

    def typeset(self, index: int, width: int) -> list[Spans]:
        part, text = self._paragraphs[index]
        if text is None:
            return [self._heading(part)]
        return [((" ", ""), *row) for row in wrapped(printable(text), width - 1, "", self._pattern)]

    def header(self, width: int) -> list[Spans]:
        parts, facts = self.document.parts, self.document.facts
        rows = [((" ", ""), *row) for text, ink in facts for row in wrapped(text, width - 1, ink)]
        if len(parts) > 1:
            tabs: list[Span] = [
                (f"[{name}]", "key") if number == self.part else (f" {name} ", "muted")
                for number, (name, _) in enumerate(parts)
            ]
            more = ("" if self.at_end else "↓ more").rjust(width - 1 - TextRow(tuple(tabs)).cells)
            rows += [((" ", ""), *tabs, (more, "muted")), (("─" * width, "rule"),)]
        return rows

    def scrolled(self) -> None:
        if self._headings:
            first, last = (
                bisect_right(self._headings, at) - 1 for at in (self.top[0], self.bottom)
            )
            self.part = min(max(self.part, first), last)

    def _heading(self, part: int) -> tuple[Span, ...]:
        name, text = self.document.parts[part]
        size = f"  {len(text):,} characters" if text else "  empty"
        head = (f"▸{name}", "key") if part == self.part else (f" {name}", "strong")
        return head, (size, "muted")

    def _matching_rows(self, index: int) -> list[int]:
        try:
            if not (text := self._paragraphs[index][1]) or self._pattern.find(text) is None:
                return []
        except SlowPatternError:
            return []
        rows = enumerate(self._paragraph(index))
        return [number for number, row in rows if any(ink == "match" for _, ink in row)]
