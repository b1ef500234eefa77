"""How an evolution is doing, in one line, and in a second what its test found."""

from collections.abc import Mapping

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog.reading.formatting import counted, margin_words
from coachbox.runlog.reading.results import verdict_words
from coachbox.runlog.reading.view import RunView
from coachbox.runlog.records.events import Evaluated
from coachbox.runlog.records.population import PopulationView
from coachbox.tui.widgets.words import MUTED, VERDICT_COLOURS, one_line

_UNKNOWN = "-"


class Vitals(Widget):
    """With fuller words where there is room for them."""

    DEFAULT_CSS = "Vitals { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }"

    _board: PopulationView | None = None
    _scores: Mapping[str, Evaluated] = {}

    def show(self, board: PopulationView, scores: Mapping[str, Evaluated]) -> None:
        if board is not self._board or scores != self._scores:
            self.refresh(layout=scores != self._scores or self._board is None)
            self._board, self._scores = board, scores

    def render(self) -> Content:
        if self._board is None:
            return Content()
        line = _line(self._board, roomy=True)
        if line.cell_length > self.size.width:
            line = _line(self._board, roomy=False)
        if final := self._scores.get("final"):
            return Content.assemble(_test(final, RunView(scores=dict(self._scores))), "\n", line)
        return line


def _test(final: Evaluated, view: RunView) -> Content:
    verdict = verdict_words(view)
    return Content.assemble(
        ("test ", MUTED),
        (f"{final.score:.2f}", "bold $success"),
        (f" {margin_words(final.score, final.interval)}", MUTED),
        (f", {verdict}", VERDICT_COLOURS[view.verdict]) if view.verdict else "",
        (f", on {counted(final.count, one_line(final.unit))}", MUTED),
    )


def _line(board: PopulationView, *, roomy: bool) -> Content:
    best = board.ranking[0] if board.ranking else board.start
    spread = f" sd {best.uncertainty:.2f}" + f" (start {board.start.fitness:.2f})" * roomy
    checks = f" of {board.critic_checks}" + " unseen" * roomy
    accuracy = board.critic_accuracy
    figures = [
        ("fitness", f"{best.fitness:.2f}", spread),
        ("diversity", f"{board.diversity:.2f}", ""),
        ("satisfaction" if board.rated else "recent score", _share(board.satisfaction), ""),
        ("critic right on" if roomy else "critic", _share(accuracy), checks),
    ]
    if accuracy is None:
        figures[-1] = ("critic", _UNKNOWN, "")
    return Content("   ").join(
        Content.assemble((f"{name} ", MUTED), (value, "bold"), (note, MUTED))
        for name, value, note in figures
    )


def _share(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{value:.0%}"
