"""What a run has to show for itself so far: its scores and its files."""

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog import RunView
from coachbox.runlog.narration import counted, printable, short_count

_ROOMY = 26
_LABEL_WIDTH = 12


class Results(Widget):
    """The figures alone when narrow, and what they were measured on when there is room."""

    DEFAULT_CSS = "Results { height: 100%; text-wrap: nowrap; text-overflow: ellipsis; }"

    BORDER_TITLE = " Score "

    _view = RunView()

    def show(self, view: RunView) -> None:
        old = self._view
        if (view.scores, view.saved, view.plan) != (old.scores, old.saved, old.plan):
            self._view = view
            self.border_title = " Final " if "final" in view.scores else " Score "
            self.refresh()

    def render(self) -> Content:
        latest = self._view.latest_score
        if latest is None:
            return Content.styled("not measured", "$text-muted")
        width = self.size.width
        roomy = width >= _ROOMY
        score = Content.styled(f"{latest.score:z.2f}", "bold $success")
        lines = [score + Content.styled(f" ± {latest.std:.2f}", "$text-muted")]
        if latest.opponent:
            games = f"{counted(latest.count, 'game')} " * roomy
            lines.append(Content(printable(f"{games}against {latest.opponent}")))
        elif roomy:
            lines.append(
                Content(printable(f"{counted(latest.count, latest.unit)} on {latest.backend}"))
            )
        else:
            lines.append(Content(f"on {printable(latest.backend)}"))
        if self.size.height > 6:
            lines.append(Content())
        for label, value in self._rows(paths=width >= 45):
            pad = _LABEL_WIDTH if roomy else width - len(value)
            lines.append(Content.assemble((label.ljust(pad), "$text-muted"), value))
        return Content("\n").join(lines)

    def _rows(self, *, paths: bool) -> list[tuple[str, str]]:
        view, rows = self._view, []
        latest, unit = view.latest_score, printable(view.plan.unit)
        if view.plan.mock:
            rows.append(("model", "MOCK"))
        if (
            latest
            and (won := latest.win_rate if latest.opponent else latest.success_rate) is not None
        ):
            rows.append(("won", f"{won:.0%}"))
        if latest:
            rows.append(("at step" if unit == "step" else unit, short_count(latest.step)))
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
