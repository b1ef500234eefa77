"""The team's agents, and what each is worth to it."""

from dataclasses import dataclass, replace

from textual.content import Content

from coachbox.runlog.reading.formatting import short_count
from coachbox.runlog.records.team import Member, Version
from coachbox.tui.team.selection import TeamSelection, last_attempt
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.words import KEPT, MUTED, REFUSED, one_line, retitle, title

_MAX_NAME = 12
_FIGURE = 6
_ROOMY = 30


@dataclass(frozen=True)
class _Row:
    name: str
    agents: tuple[Member, ...]
    attempt: Version | None
    decimals: int
    score: float | None = None
    """On the team's row."""
    span: tuple[float, float] | None = None
    """On an agent's row: the team's lowest and highest credit, with zero between them."""


class AgentList(Rows[_Row]):
    """A row for the whole team, and then one for each agent. A lone agent has one row."""

    def show(self, selection: TeamSelection, score: float | None) -> None:
        team = selection.team
        credits = [agent.credit for agent in team.agents if agent.credit is not None]
        span = (min([0, *credits]), max([0, *credits]))
        names = _aligned(["team", *(one_line(agent.name) for agent in team.agents)])
        rows = [
            _Row(names[0], team.agents, last_attempt(team.versions), team.decimals, score=score)
        ]
        rows += [
            _Row(
                name, (agent,), last_attempt(team.history_of(agent.name)), team.decimals, span=span
            )
            for name, agent in zip(names[1:], team.agents, strict=True)
        ]
        if len(team.agents) == 1:
            retitle(self, title("Agent"))
            self.set_rows([replace(rows[0], name=names[1])], 0)
        else:
            retitle(self, title("Agents", "↑↓", "credit" if credits else ""))
            self.set_rows(rows, selection.row_index)

    def describe(self, row: _Row, width: int) -> Content:
        frozen = all(agent.frozen for agent in row.agents)
        critiqued = any(agent.critiques for agent in row.agents)
        first = row.agents[0]
        alike = all(agent.version == first.version for agent in row.agents)
        version = f"v{first.version}" if alike else ""
        line = Content.assemble(
            Content.styled(row.name, MUTED if frozen else ""),
            (f" {version:<4}" if width >= _ROOMY else "", MUTED),
            " ",
            " " if row.attempt is None else KEPT if row.attempt.kept else REFUSED,
            (" ❄", "$primary") if frozen else (" ✎" if critiqued else "  ", "$accent"),
        )
        room = width - line.cell_length
        if row.score is not None:
            score = Content.assemble(("score ", MUTED), f"{row.score:.{row.decimals}f}")
            return line + score.right(room)
        if row.span is None or first.credit is None:
            return line
        credit = first.credit
        figure = f"{credit:+.{row.decimals}f}" if abs(credit) < 999 else short_count(credit)
        bar = credit_bar(credit, *row.span, room - _FIGURE - 1)
        return Content.assemble(line, " ", bar, figure.rjust(_FIGURE))


def _aligned(names: list[str]) -> list[str]:
    """A long name keeps its end, which is where agents differ."""
    width = min(max(map(len, names)), _MAX_NAME)
    return [name.ljust(width) if len(name) <= width else "…" + name[1 - width :] for name in names]


def credit_bar(credit: float, low: float, high: float, width: int) -> Content:
    """A bar to the left or the right of an axis, on one scale, to half a cell."""
    if width < 3:
        return Content()
    cells = width - 1
    share_left = -low / (high - low) if low < 0 else 0
    left = max(low < 0, min(round(cells * share_left), cells - (high > 0)))
    halves = round(2 * cells * abs(credit) / (high - low)) if credit else 0
    whole, half = divmod(min(halves, 2 * (left if credit < 0 else cells - left)), 2)
    loss = "╺" * half + "━" * whole if credit < 0 else ""
    gain = "━" * whole + "╸" * half if credit > 0 else ""
    return Content.assemble(
        (loss.rjust(left), "$error"),
        ("│", "$border-blurred"),
        (gain.ljust(cells - left), "$success"),
    )
