"""Every version written for the selected row, kept or not."""

from textual.content import Content

from coachbox.runlog.records.team import Version
from coachbox.tui.team.selection import TeamSelection, last_attempt, whom
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.words import KEPT, MUTED, REFUSED, one_line, retitle, title

_OUTCOME_WIDTH = 20
_SOURCES = {"start": "the starting policy", "edit": "edited", "rollback": "rolled back"}


class History(Rows[Version]):
    """A row for each version, oldest first."""

    def show(self, selection: TeamSelection, unit: str, *, comparing: bool) -> None:
        history, team = selection.history, selection.team
        names = {whom(version.agents, team) for version in history}
        pad = max(map(len, names)) + 2 if len(names) > 1 else 0

        def describe(version: Version, width: int) -> Content:
            in_force = version.number in selection.in_force
            fate = Content.styled("● in force", "$primary") if in_force else _fate(version)
            line = Content.assemble(
                f"v{version.number:<3}",
                ("◂ " if comparing and version is selection.base else "  ", "bold $accent"),
                fate.truncate(12, pad=True),
            )
            written_for = whom(version.agents, team).ljust(pad) if pad else ""
            # Which columns fit does not depend on the row, so they stay aligned.
            for column in (f"{unit} {version.step:<3} ", written_for):
                if line.cell_length + len(column) + _OUTCOME_WIDTH <= width:
                    line += Content.styled(column, MUTED)
            return line + _outcome(version, selection.decimals)

        last = Content()
        # A search records only what it keeps.
        if (attempt := last_attempt(history)) and attempt.source != "search":
            last = Content.assemble(f"last try: v{attempt.number} ", _fate(attempt))
        retitle(self, title("History", "←→", last))
        self.set_rows(history, selection.version_index, describe)


def _outcome(version: Version, decimals: int) -> Content:
    if verdict := version.verdict:
        scores = f"{verdict.before:5.{decimals}f} → {verdict.after:5.{decimals}f}"
        return Content.assemble(scores, (f"{verdict.gain:+7.{decimals}f}", MUTED))
    words = _SOURCES.get(version.source) or one_line(version.remark) or "not gated"
    return Content.styled(words, MUTED)


def _fate(version: Version) -> Content:
    if version.kept:
        return KEPT + Content.styled(" kept", "$success")
    return REFUSED + Content.styled(" refused", "$error")
