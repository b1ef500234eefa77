"""The top of the prompts page: the population's figures, and what the final test found."""

from collections.abc import Iterator

from textual.content import Content
from textual.geometry import Size

from coachbox.runlog.reading.formatting import counted, margin_words
from coachbox.runlog.reading.results import verdict_words
from coachbox.runlog.reading.view import RunView
from coachbox.runlog.records.events import Evaluated
from coachbox.runlog.records.population import PopulationView
from coachbox.tui.widgets.lines import Lines
from coachbox.tui.widgets.words import MUTED, VERDICT_COLOURS, one_line

_UNKNOWN = "-"


class Summary(Lines):
    """The population's figures, in fuller words where there is room."""

    DEFAULT_CSS = "Summary { height: auto; min-height: 1; }"

    def show(self, population: PopulationView, view: RunView) -> None:
        self.draw(_lines, population, view)


def _lines(size: Size, population: PopulationView, view: RunView) -> Iterator[Content]:
    if final := view.scores.get("final"):
        yield _test(final, view)
    line = _line(population, roomy=True)
    yield line if line.cell_length <= size.width else _line(population, roomy=False)


def _test(final: Evaluated, view: RunView) -> Content:
    verdict = verdict_words(view)
    return Content.assemble(
        ("test ", MUTED),
        (f"{final.score:.2f}", "bold $success"),
        (f" {margin_words(final.score, final.interval)}", MUTED),
        (f", {verdict}", VERDICT_COLOURS[view.verdict]) if view.verdict else "",
        (f", on {counted(final.count, one_line(final.unit))}", MUTED),
    )


def _line(population: PopulationView, *, roomy: bool) -> Content:
    best = population.ranking[0] if population.ranking else population.start
    spread, checks = f" sd {best.uncertainty:.2f}", f" of {population.critic_checks}"
    if roomy:
        spread, checks = f"{spread} (start {population.start.fitness:.2f})", f"{checks} unseen"
    accuracy = population.critic_accuracy
    figures = [
        ("fitness", f"{best.fitness:.2f}", spread),
        ("diversity", f"{population.diversity:.2f}", ""),
        (
            "satisfaction" if population.rated else "recent score",
            _share(population.satisfaction),
            "",
        ),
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
