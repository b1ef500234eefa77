"""Where a prompt came from, and which sections have been worth changing."""

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog.records.population import PopulationView, SectionCredit, Standing
from coachbox.tui.team.agent_list import credit_bar
from coachbox.tui.widgets.words import MUTED, one_line, retitle, title

_MAX_NAME = 12


class Lineage(Widget):
    """A prompt's line of first parents, oldest first. A long one is folded after the oldest."""

    DEFAULT_CSS = "Lineage { text-wrap: nowrap; text-overflow: ellipsis; }"

    _line: tuple[Standing, ...] = ()

    def show(self, prompt: Standing, board: PopulationView) -> None:
        known = {one.id: one for one in (board.start, *board.lineage, *board.ranking)}
        known.pop(prompt.id, None)
        line = [prompt]
        while line[0].parents and (parent := known.pop(line[0].parents[0], None)):
            line.insert(0, parent)
        self._line = tuple(line)
        retitle(self, title("Lineage", f"of {one_line(prompt.id)}"))
        self.refresh()

    def render(self) -> Content:
        pad = max((len(one_line(one.id)) for one in self._line), default=0)
        lines = [_step(one, pad) for one in self._line]
        if self._line and self._line[0].parents:  # Culled, and no ancestor of the champion.
            lines.insert(0, Content.styled(f"… {one_line(self._line[0].parents[0])}", MUTED))
        if (extra := len(lines) - max(3, self.size.height)) > 0:
            lines[1 : extra + 2] = [Content.styled(f"… {extra + 1} more", MUTED)]
        return Content("\n").join(lines)


def _step(one: Standing, pad: int) -> Content:
    origin = " × ".join([one.origin, *one.parents[1:]])  # noqa: RUF001
    changed = ", ".join(one.changed)
    return Content.assemble(
        (one_line(one.id).ljust(pad), "bold"),
        f"  {one_line(origin)}  ",
        ("" if changed == one.origin else one_line(changed), "$secondary"),
    )


class CreditPane(Widget):
    """For each section, the mean gain from changing it, and how many of the changes were kept."""

    DEFAULT_CSS = "CreditPane { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }"

    _credit: tuple[tuple[str, SectionCredit], ...] = ()

    def show(self, board: PopulationView) -> None:
        tried = tuple((one_line(name), one) for name, one in board.credit.items() if one.tries)
        retitle(self, title("Credit", "gain, kept of tried" if tried else ""))
        if tried != self._credit:
            self._credit = tried
            self.refresh(layout=True)

    def get_content_height(self, *_: object) -> int:
        return max(1, len(self._credit))

    def render(self) -> Content:
        if not self._credit:
            return Content.styled("No change has been tried yet.", MUTED)
        gains = [0, *(round(one.gain, 2) for _, one in self._credit)]
        pad = min(_MAX_NAME, max(len(name) for name, _ in self._credit))
        lines = []
        for name, one in self._credit:
            gain = round(one.gain, 2) or 0.0  # No bar, and no sign, for less than is printed.
            tail = Content.assemble(f" {gain:+.2f}", (f"{one.kept:>3}/{one.tries:<3}", MUTED))
            room = self.size.width - pad - 1 - tail.cell_length
            bar = credit_bar(gain, min(gains), max(gains), room)
            lines.append(Content.assemble(name[:pad].ljust(pad + 1), bar, tail))
        return Content("\n").join(lines)
