"""What a run has spent and may spend, in one line that is on every page."""

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog import RunView
from coachbox.runlog.reading.formatting import counted, dollars, short_count
from coachbox.runlog.records.events import Usage
from coachbox.tui.widgets import costs
from coachbox.tui.widgets.words import MUTED, one_line

_BADGE_WIDTH = 10
_BAR_WIDTH = 8


class SpendLine(Widget):
    """The mock's mark, the totals and the caps come first. The rest is shown as it fits."""

    DEFAULT_CSS = "SpendLine { height: 1; display: none; text-wrap: nowrap; }"

    _parts: tuple[Content, ...] = ()

    def show(self, view: RunView) -> None:
        self.display = costs.spends(view)
        parts = tuple(part for part in _parts(view) if part)
        if parts != self._parts:
            self._parts = parts
            self.refresh()

    def render(self) -> Content:
        line, *extras = self._parts or [Content()]
        for extra in extras:
            if line.cell_length + 2 + extra.cell_length <= self.size.width:
                line = Content.assemble(line, "  ", extra)
        return line


def _parts(view: RunView) -> list[Content | None]:
    plan, usage = view.plan, view.usage or Usage()
    mock = ("MOCK".center(_BADGE_WIDTH), "bold $background on $accent")
    # Before the first call nothing says whether the model has a price.
    cost = costs.cost(usage) if usage.llm_calls or plan.budget_usd is not None else ""
    essentials = Content.assemble(
        Content.assemble(mock, " ") if plan.mock else "",
        (cost, "bold") if costs.is_priced(usage) else ("price unknown", "$warning"),
        ("" if plan.budget_usd is None else f" of {dollars(plan.budget_usd)}", MUTED),
        "  " if cost else "",
        (costs.tokens(usage), "bold"),
        ("" if plan.budget_tokens is None else f" of {short_count(plan.budget_tokens)}", MUTED),
        (" tokens", MUTED),
    )
    share = costs.budget_share(usage, view)
    rates = costs.burn_rates(view) if view.ended is None else []
    return [
        essentials,
        Content.styled("no cap", MUTED) if share is None else None,
        _projection(view),
        Content.styled(rates[0], MUTED) if rates else None,
        None if share is None else _bar(share),
        Content.styled(counted(usage.llm_calls, "call"), MUTED),
        Content.styled(one_line(", ".join(plan.models)), MUTED),
    ]


def _projection(view: RunView) -> Content | None:
    usage = view.projected_usage
    if usage is None or view.state == "finished":
        return None
    in_dollars = usage.cost_usd and (view.plan.budget_usd or not view.plan.budget_tokens)
    total = costs.cost(usage) if in_dollars else f"{costs.tokens(usage)} tokens"
    if (costs.budget_share(usage, view) or 0) > 1:
        return Content.styled(f"projected {total}, over the cap", "$warning")
    return Content.styled(f"projected {total}", MUTED)


def _bar(share: float) -> Content:
    filled = round(min(1, share) * _BAR_WIDTH)
    return Content.assemble(
        ("━" * filled, "$warning" if share >= 0.8 else "$success"),
        ("━" * (_BAR_WIDTH - filled), "$border-blurred"),
        (f" {int(share * 100)}%", MUTED),
    )
