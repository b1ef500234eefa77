"""The population, best first, with how sure each fitness is."""

from dataclasses import dataclass

from textual.content import Content

from coachbox.runlog.records.population import PopulationView, Standing
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.words import MUTED, one_line, retitle, title

_MAX_NAME = 10
_LEAST_BAR = 9


@dataclass(frozen=True)
class _Row:
    name: str
    champion: bool
    tried: bool
    fitness: float
    uncertainty: float
    span: tuple[float, float]
    columns: tuple[str, ...]
    """Each is as wide in every row."""


class Ranking(Rows[_Row]):
    """Where two rows' bars overlap, their order is in doubt."""

    def show(self, board: PopulationView, cursor: int) -> None:
        prompts = board.ranking
        low = min((one.fitness - one.uncertainty for one in prompts), default=0)
        high = max((one.fitness + one.uncertainty for one in prompts), default=1)
        pad = min(_MAX_NAME, max((len(one_line(one.id)) for one in prompts), default=0))
        rows = [
            _Row(
                one_line(one.id)[:pad].ljust(pad),
                one is prompts[0],
                one.trials > 0,
                one.fitness,
                one.uncertainty,
                (low, high),
                _columns(one, board),
            )
            for one in prompts
        ]
        retitle(self, title("Population", "↑↓", f"generation {board.generation}"))
        self.set_rows(rows, cursor)

    def describe(self, row: _Row, width: int) -> Content:
        head = Content.assemble(("★" if row.champion else " ", "$warning"), f" {row.name} ")
        tail = Content.assemble(f"{row.fitness:5.2f}", (f" sd {row.uncertainty:.2f}", MUTED))
        for column in row.columns:
            if head.cell_length + _LEAST_BAR + tail.cell_length + len(column) <= width:
                tail += Content.styled(column, MUTED)
        line = head + _interval(row, width - head.cell_length - tail.cell_length) + tail
        return line if row.tried else Content.styled(line.plain.replace("●", "○"), MUTED)


def _columns(one: Standing, board: PopulationView) -> tuple[str, ...]:
    columns = [f"  n {one.trials:<3}"]
    if any(other.validation is not None for other in board.ranking):
        columns.append(" " * 9 if one.validation is None else f" val {one.validation:4.2f}")
    if any(other.best_on for other in board.ranking):
        columns.append(f"  best on {one.best_on:<3}" if one.best_on else " " * 13)
    return tuple(columns)


def _interval(row: _Row, width: int) -> Content:
    """A dot at the fitness and a line one standard deviation to each side, on one scale."""
    if width < 3:
        return Content()
    low, high = row.span
    left, middle, right = (
        round((width - 1) * ((value - low) / (high - low) if high > low else 0.5))
        for value in (row.fitness - row.uncertainty, row.fitness, row.fitness + row.uncertainty)
    )
    return Content.assemble(
        " " * left,
        ("─" * (middle - left), "$secondary"),
        ("●", "$success" if row.champion else "$primary"),
        ("─" * (right - middle), "$secondary"),
        " " * (width - 1 - right),
    )
