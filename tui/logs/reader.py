"""One model call, or one long line, in full."""

import re
from collections.abc import Sequence
from functools import lru_cache

from textual.binding import Binding
from textual.content import Content

from coachbox.runlog.reading.formatting import printable
from coachbox.tui.logs.text.pager import CACHED_PARAGRAPHS, Pager
from coachbox.tui.logs.text.pattern import Pattern, SlowPatternError
from coachbox.tui.logs.text.typeset import MATCH, wrapped
from coachbox.tui.logs.wording import Document
from coachbox.tui.widgets.words import KEY, MUTED, retitle, title

# A paragraph is some whole lines, or a piece of a very long one, so that each wraps in no time.
_PARAGRAPH = re.compile(r"(.{1,2000})(?:\n|\Z)|(.{1,2000}) |(.{1,2000})", re.DOTALL)


class EntryReader(Pager):
    """A document's parts one under another. The chosen one is what gets copied."""

    FILLS = False  # A part that is chosen starts at the top, unless all of them fit.
    BINDINGS = [
        Binding("n", "match(1)", "Next match", show=False),
        Binding("N", "match(-1)", "Previous match", show=False),
    ]

    document = Document("", (), ())
    part = 0
    _wanted = "Prompt"
    _pattern = Pattern()
    _paragraphs: Sequence[tuple[int, str | None]] = ()
    """Each paragraph's part and text. None stands for the part's heading."""
    _visited = (0, -1)

    def show(self, document: Document, pattern: Pattern) -> None:
        """Show a document at its first match, or else at the part that was chosen last."""
        self.document, self._pattern = document, pattern
        self._paragraphs = [
            (part, paragraph)
            for part, (_, text) in enumerate(document.parts)
            for paragraph in (None, *map("".join, _PARAGRAPH.findall(text)), "")
        ]
        self.count = max(0, len(self._paragraphs) - 1)
        names = [name for name, _ in document.parts]
        self.part = names.index(self._wanted) if self._wanted in names else 0
        self.top = (self._paragraphs.index((self.part, None)) if names else 0, 0)
        self._visited = (0, -1)
        retitle(self, title(document.title))
        self.action_match(1)
        self.redraw()

    def choose(self, step: int) -> None:
        if parts := self.document.parts:
            self.part = (self.part + step) % len(parts)
            self._wanted = parts[self.part][0]
            self.top = (self._paragraphs.index((self.part, None)), 0)
            self.redraw()

    def action_match(self, direction: int) -> None:
        """Scroll to the next row with a match, wrapping around at the ends."""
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

    def paragraph(self, index: int) -> Sequence[Content]:
        part, text = self._paragraphs[index]
        if text is not None:
            return _wrapped(text, self.size.width, self._pattern)
        name, text = self.document.parts[part]
        size = f"  {len(text):,} characters" if text else "  empty"
        head = (f"▸{name}", KEY) if part == self.part else (f" {name}", "bold")
        return [Content.assemble(head, (size, MUTED))]

    def header(self, width: int) -> list[Content]:
        parts, facts = self.document.parts, self.document.facts
        rows = [row for text, style in facts for row in wrapped(text, width, style)]
        if len(parts) > 1:
            tabs = Content(" ")
            for number, (name, _) in enumerate(parts):
                chosen = number == self.part
                tabs += Content.assemble((f"[{name}]", KEY) if chosen else (f" {name} ", MUTED))
            more = ("" if self.at_end else "↓ more").rjust(width - tabs.cell_length)
            rule = Content.styled("─" * width, "$border-blurred")
            rows += [tabs + Content.styled(more, MUTED), rule]
        return rows

    def scrolled(self) -> None:
        if self._paragraphs:
            first, last = self._paragraphs[self.top[0]][0], self._paragraphs[self.bottom][0]
            self.part = min(max(self.part, first), last)

    def _matching_rows(self, index: int) -> list[int]:
        try:
            if not (text := self._paragraphs[index][1]) or self._pattern.find(text) is None:
                return []
        except SlowPatternError:
            return []
        rows = enumerate(self.paragraph(index))
        return [number for number, row in rows if any(span.style == MATCH for span in row.spans)]


@lru_cache(CACHED_PARAGRAPHS)
def _wrapped(text: str, width: int, pattern: Pattern) -> list[Content]:
    return wrapped(printable(text), width, pattern=pattern)
