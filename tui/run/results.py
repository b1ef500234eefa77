"""What a run has to show for itself so far: its scores and its files."""

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog import RunView
from coachbox.runlog.reading.formatting import counted, margin_words, printable, short_count
from coachbox.tui.widgets.words import MUTED, VERDICT_COLOURS

_ROOMY = 26
_LABEL_WIDTH = 12


class Results(Widget):
    """The figures alone when narrow, and what they were measured on when there is room."""

    DEFAULT_CSS = "Results { height: 100%; text-wrap: nowrap; text-overflow: ellipsis; }"

    BORDER_TITLE = " Score "

    _view = RunView()

    def show(self, view: RunView) -> None:
        old = self._view
        if _shown(view) != _shown(old):
            self._view = view
            self.border_title = " Final " if "final" in view.scores else " Score "
            self.refresh()

    def render(self) -> Content:
        latest, width = self._view.latest_score, self.size.width
        if latest is None:
            return Content("\n").join([Content.styled("not measured", MUTED), *self._table()])
        roomy = width >= _ROOMY
        score = Content.styled(f"{latest.score:z.2f}", "bold $success")
        margin = margin_words(latest.score, latest.interval)
        if score.cell_length + len(margin) < width:
            lines = [Content.assemble(score, (f" {margin}", MUTED))]
        else:
            ends = "-".join(f"{end:z.2f}" for end in latest.interval or ())
            short = margin if len(margin) <= width else f"95% {ends}" if ends else "once"
            lines = [score, Content.styled(short, MUTED)]
        if latest.role == "final" and (verdict := self._view.verdict):
            lines.append(Content.styled(verdict, VERDICT_COLOURS[verdict]))
        elif latest.role != "final":
            when = f"{printable(self._view.plan.unit)} {short_count(latest.step)}"
            lines.append(Content(f"at {when}"))
        if latest.opponent:
            games = f"{counted(latest.count, 'game')} " * roomy
            lines.append(Content(printable(f"{games}against {latest.opponent}")))
        elif roomy:
            lines.append(
                Content(printable(f"{counted(latest.count, latest.unit)} on {latest.backend}"))
            )
        else:
            lines.append(Content(f"on {printable(latest.backend)}"))
        table = self._table()
        if self.size.height > len(lines) + len(table):
            lines.append(Content())
        return Content("\n").join(lines + table)

    def _table(self) -> list[Content]:
        width, lines = self.size.width, []
        for label, value in self._rows(paths=width >= 45):
            pad = _LABEL_WIDTH if width >= _ROOMY else width - len(value)
            lines.append(Content.assemble((label.ljust(pad), MUTED), value))
        return lines

    def _rows(self, *, paths: bool) -> list[tuple[str, str]]:
        view, rows = self._view, []
        latest = view.latest_score
        if view.plan.mock:
            rows.append(("model", "MOCK"))
        if (
            latest
            and (won := latest.win_rate if latest.opponent else latest.success_rate) is not None
        ):
            rows.append(("won", f"{won:.0%}"))
        if baseline := view.scores.get("baseline"):
            rows.append(("at start", f"{baseline.score:z.2f}"))
        if teacher := view.scores.get("teacher"):
            rows.append(("teacher", f"{teacher.score:z.2f}"))
        if checkpoint := view.saved.get("checkpoint"):
            rows.append(("saved at", short_count(checkpoint.step)))
        if paths and view.saved:
            rows.append(("", ""))
            rows += [
                (what, printable(saved.path.rpartition("/")[2]))
                for what, saved in view.saved.items()
            ]
        return rows


def _shown(view: RunView) -> object:
    return view.scores, view.latest_score, view.saved, view.plan
