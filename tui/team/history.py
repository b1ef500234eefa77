"""Every version written for the selected row, kept or not."""

from dataclasses import dataclass

from textual.content import Content

from coachbox.runlog.records.team import Version
from coachbox.tui.team.selection import TeamSelection, last_attempt, whom
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.words import KEPT, MUTED, REFUSED, one_line, retitle, title

_OUTCOME_WIDTH = 20
_SOURCES = {"start": "the starting policy", "edit": "edited", "rollback": "rolled back"}


@dataclass(frozen=True)
class _Row:
    version: Version
    in_force: bool
    is_base: bool
    unit: str
    written_for: str
    """Empty unless the list's versions differ in it."""
    decimals: int


class History(Rows[_Row]):
    """Oldest first, like the log."""

    def show(self, selection: TeamSelection, unit: str, *, comparing: bool) -> None:
        history = selection.history
        names = [whom(version.agents, selection.team) for version in history]
        pad = max(map(len, names)) + 2 if len(set(names)) > 1 else 0
        base = selection.base if comparing else None
        in_force, decimals = selection.in_force, selection.team.decimals
        rows = [
            _Row(v, v.number in in_force, v is base, unit, name.ljust(pad)[:pad], decimals)
            for v, name in zip(history, names, strict=True)
        ]
        last = Content()
        # A search records only what it keeps.
        if (attempt := last_attempt(history)) and attempt.source != "search":
            last = Content.assemble(f"last try: v{attempt.number} ", _fate(attempt))
        retitle(self, title("History", "←→", last))
        self.set_rows(rows, selection.version_index)

    def describe(self, row: _Row, width: int) -> Content:
        version = row.version
        fate = Content.styled("● in force", "$primary") if row.in_force else _fate(version)
        line = Content.assemble(
            f"v{version.number:<3}",
            ("◂ " if row.is_base else "  ", "bold $accent"),
            fate.truncate(12, pad=True),
        )
        # Which columns fit does not depend on the row, so they stay aligned.
        for column in (f"{row.unit} {version.step:<3} ", row.written_for):
            if line.cell_length + len(column) + _OUTCOME_WIDTH <= width:
                line = line.append(Content.styled(column, MUTED))
        if verdict := version.verdict:
            scores = f"{verdict.before:5.{row.decimals}f} → {verdict.after:5.{row.decimals}f}"
            gain = f"{verdict.after - verdict.before:+7.{row.decimals}f}"
            return Content.assemble(line, scores, (gain, MUTED))
        words = _SOURCES.get(version.source) or one_line(version.remark) or "not gated"
        return Content.assemble(line, (words, MUTED))


def _fate(version: Version) -> Content:
    if version.kept:
        return KEPT + Content.styled(" kept", "$success")
    return REFUSED + Content.styled(" refused", "$error")
