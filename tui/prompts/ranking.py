"""The population, best first, with how sure each fitness is."""

from functools import partial

from textual.content import Content

from coachbox.runlog.records.population import PopulationView, Standing
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.words import MUTED, one_line, retitle, title

_MAX_NAME = 10
_LEAST_BAR = 9


class Ranking(Rows[Standing]):
    """A row for each prompt. Where two rows' bars overlap, their order is in doubt."""

    def show(self, population: PopulationView, cursor: int) -> None:
        retitle(self, title("Population", "↑↓", f"generation {population.generation}"))
        self.set_rows(population.ranking, cursor, partial(_describe, population))


def _describe(population: PopulationView, prompt: Standing, width: int) -> Content:
    pad = min(_MAX_NAME, max(len(one_line(one.id)) for one in population.ranking))
    star = "★" if prompt is population.ranking[0] else " "
    head = Content.assemble((star, "$warning"), f" {one_line(prompt.id)[:pad]:{pad}} ")
    tail = Content.assemble(f"{prompt.fitness:5.2f}", (f" sd {prompt.uncertainty:.2f}", MUTED))
    for column in _columns(prompt, population):
        if head.cell_length + _LEAST_BAR + tail.cell_length + len(column) <= width:
            tail += Content.styled(column, MUTED)
    line = head + _interval(prompt, population, width - head.cell_length - tail.cell_length) + tail
    return line if prompt.trials else Content.styled(line.plain.replace("●", "○"), MUTED)


def _columns(one: Standing, population: PopulationView) -> tuple[str, ...]:
    columns = [f"  n {one.trials:<3}"]
    if any(other.validation is not None for other in population.ranking):
        columns.append(" " * 9 if one.validation is None else f" val {one.validation:4.2f}")
    if any(other.best_on for other in population.ranking):
        columns.append(f"  best on {one.best_on:<3}" if one.best_on else " " * 13)
    return tuple(columns)


def _interval(row: Standing, population: PopulationView, width: int) -> Content:
    """A dot at the fitness and a line one standard deviation to each side, on one scale."""
    if width < 3:
        return Content()
    low = min(one.fitness - one.uncertainty for one in population.ranking)
    high = max(one.fitness + one.uncertainty for one in population.ranking)
    left, middle, right = (
        round((width - 1) * ((value - low) / (high - low) if high > low else 0.5))
        for value in (row.fitness - row.uncertainty, row.fitness, row.fitness + row.uncertainty)
    )
    return Content.assemble(
        " " * left,
        ("─" * (middle - left), "$secondary"),
        ("●", "$success" if row is population.ranking[0] else "$primary"),
        ("─" * (right - middle), "$secondary"),
        " " * (width - 1 - right),
    )
