"""Where a prompt came from, and which sections have been worth changing."""

from collections.abc import Iterator

from textual.content import Content
from textual.geometry import Size

from coachbox.runlog.records.population import PopulationView, SectionCredit, Standing
from coachbox.tui.team.agent_list import credit_bar
from coachbox.tui.widgets.lines import Lines
from coachbox.tui.widgets.words import MUTED, one_line, retitle, title

_MAX_NAME = 12


class Lineage(Lines):
    """A prompt's line of first parents, oldest first. A long one is folded after the oldest."""

    def show(self, prompt: Standing, population: PopulationView) -> None:
        known = {
            one.id: one for one in (population.start, *population.lineage, *population.ranking)
        }
        known.pop(prompt.id, None)
        chain = [prompt]
        while chain[0].parents and (parent := known.pop(chain[0].parents[0], None)):
            chain.insert(0, parent)
        retitle(self, title("Lineage", f"of {one_line(prompt.id)}"))
        self.draw(_ancestors, chain)


def _ancestors(size: Size, chain: list[Standing]) -> list[Content]:
    pad = max(len(one_line(one.id)) for one in chain)
    lines = [_step(one, pad) for one in chain]
    if chain[0].parents:  # Its parent was culled, and is no ancestor of the champion.
        lines.insert(0, Content.styled(f"… {one_line(chain[0].parents[0])}", MUTED))
    if (extra := len(lines) - max(3, size.height)) > 0:
        lines[1 : extra + 2] = [Content.styled(f"… {extra + 1} more", MUTED)]
    return lines


def _step(one: Standing, pad: int) -> Content:
    origin = " × ".join([one.origin, *one.parents[1:]])  # noqa: RUF001
    changed = ", ".join(one.changed)
    return Content.assemble(
        (one_line(one.id).ljust(pad), "bold"),
        f"  {one_line(origin)}  ",
        ("" if changed == one.origin else one_line(changed), "$secondary"),
    )


class CreditPane(Lines):
    """For each section, the mean gain from changing it, and how many of the changes were kept."""

    DEFAULT_CSS = "CreditPane { height: auto; min-height: 2; }"

    def show(self, population: PopulationView) -> None:
        tried = [(one_line(name), one) for name, one in population.credit.items() if one.tries]
        retitle(self, title("Credit", "gain, kept of tried" if tried else ""))
        if tried:
            self.draw(_credits, tried)
        else:
            self.update([Content.styled("No change has been tried yet.", MUTED)])


def _credits(size: Size, tried: list[tuple[str, SectionCredit]]) -> Iterator[Content]:
    gains = [round(one.gain, 2) or 0.0 for _, one in tried]  # No bar or sign for what prints as 0.
    pad = min(_MAX_NAME, max(len(name) for name, _ in tried))
    for (name, one), gain in zip(tried, gains, strict=True):
        tail = Content.assemble(f" {gain:+.2f}", (f"{one.kept:>3}/{one.tries:<3}", MUTED))
        bar = credit_bar(gain, gains, size.width - pad - 1 - tail.cell_length)
        yield Content.assemble(name[:pad].ljust(pad + 1), bar, tail)
