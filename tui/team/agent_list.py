"""The team's agents, and what each is worth to it."""

from collections.abc import Sequence

from textual.content import Content

from coachbox.runlog.reading.formatting import short_count
from coachbox.runlog.records.team import Member, Version
from coachbox.tui.team.selection import TeamSelection, last_attempt
from coachbox.tui.widgets.rows import Rows
from coachbox.tui.widgets.words import KEPT, MUTED, REFUSED, one_line, retitle, title

_MAX_NAME = 12
_FIGURE = 6
_ROOMY = 30


class AgentList(Rows[int]):
    """A row for the whole team, and then one for each agent. A lone agent has one row."""

    def show(self, selection: TeamSelection, score: float | None) -> None:
        team = selection.team
        credits = [agent.credit for agent in team.agents if agent.credit is not None]
        names = _aligned(["team", *(one_line(agent.name) for agent in team.agents)])
        alone = len(team.agents) == 1

        def describe(row: int, width: int) -> Content:
            if row == 0:
                line = _label(names[1 if alone else 0], team.agents, team.versions, width)
                if score is None:
                    return line
                words = Content.assemble(("score ", MUTED), f"{score:.{selection.decimals}f}")
                return line + words.right(width - line.cell_length)
            agent = team.agents[row - 1]
            line = _label(names[row], [agent], team.history_of(agent.name), width)
            if (credit := agent.credit) is None:
                return line
            figure = (
                f"{credit:+.{selection.decimals}f}" if abs(credit) < 999 else short_count(credit)
            )
            bar = credit_bar(credit, credits, width - line.cell_length - _FIGURE - 1)
            return Content.assemble(line, " ", bar, figure.rjust(_FIGURE))

        if alone:
            retitle(self, title("Agent"))
            self.set_rows([0], 0, describe)
        else:
            retitle(self, title("Agents", "↑↓", "credit" if credits else ""))
            self.set_rows(range(len(names)), selection.row_index, describe, (team, score))


def _label(name: str, agents: Sequence[Member], history: Sequence[Version], width: int) -> Content:
    """A row's name, its version, the fate of its last attempt, and whether it is frozen."""
    frozen = all(agent.frozen for agent in agents)
    critiqued = any(agent.critiques for agent in agents)
    alike = all(agent.version == agents[0].version for agent in agents)
    version, attempt = f"v{agents[0].version}" if alike else "", last_attempt(history)
    return Content.assemble(
        Content.styled(name, MUTED if frozen else ""),
        (f" {version:<4}" if width >= _ROOMY else "", MUTED),
        " ",
        " " if attempt is None else KEPT if attempt.kept else REFUSED,
        (" ❄", "$primary") if frozen else (" ✎" if critiqued else "  ", "$accent"),
    )


def _aligned(names: list[str]) -> list[str]:
    """Pad names to one width. A long one keeps its end, which is where agents differ."""
    width = min(max(map(len, names)), _MAX_NAME)
    return [name.ljust(width) if len(name) <= width else "…" + name[1 - width :] for name in names]


def credit_bar(credit: float, credits: Sequence[float], width: int) -> Content:
    """A bar to the left or the right of an axis, on one scale, to half a cell."""
    if width < 3:
        return Content()
    cells, low, high = width - 1, min(0, *credits), max(0, *credits)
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
