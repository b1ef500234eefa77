"""Calls, tokens and cost, by role."""

from textual.content import Content
from textual.widget import Widget

from coachbox.runlog import RunView
from coachbox.runlog.reading.formatting import counted, dollars, short_count, total_tokens
from coachbox.runlog.records.events import Usage
from coachbox.tui.widgets import costs
from coachbox.tui.widgets.words import MUTED, one_line, retitle, title

_ROLES = ("actor", "critic", "optimizer", "compiler")
_WIDTHS = (6, 7, 7, 9)
_LABEL_WIDTH = 10
_TABLE_WIDTH = _LABEL_WIDTH + sum(_WIDTHS)


class SpendingPane(Widget):
    """The lines are in order of importance, since a short pane shows only the first."""

    DEFAULT_CSS = f"""
    SpendingPane {{
        display: none;
        width: {_TABLE_WIDTH};
        height: 100%;
        text-wrap: nowrap;
        text-overflow: ellipsis;
    }}
    """

    _view = RunView()
    _agent: str | None = None
    _shown: object = None

    def show(self, view: RunView, agent: str | None) -> None:
        """`agent` is the one whose own share is wanted."""
        self.display = costs.spends(view)
        if (shown := (view.plan, view.usage, view.projected_usage, agent)) != self._shown:
            self._shown, self._view, self._agent = shown, view, agent
            retitle(self, title("Spending", "mock" if view.plan.mock else ""))
            self.refresh()

    def render(self) -> Content:
        view = self._view
        total, by_role = view.usage or Usage(), view.usage_by_role
        if not total.llm_calls:
            return Content("\n").join([Content.styled("No calls yet.", MUTED), *self._notes(total)])
        roles = [role for role in dict.fromkeys([*_ROLES, *by_role]) if role in by_role]
        lines = [_cells("", "calls", "in", "out", "cost").stylize(MUTED)]
        lines += [_row(role, by_role[role]) + self._bar(by_role[role], total) for role in roles]
        lines.append(_row("total", total).stylize("bold"))
        if (projected := view.projected_usage) and projected != total:
            lines.append(_row("projected", projected).stylize(MUTED))
        if self._agent in view.usage_by_agent:
            lines.append(_row(self._agent, view.usage_by_agent[self._agent]).stylize("$primary"))
        notes = self._notes(total)
        gap = [Content()] if len(lines) + len(notes) < self.size.height else []
        return Content("\n").join([*lines, *gap, *notes])

    def _bar(self, usage: Usage, total: Usage) -> Content:
        """The role's share of the cost, or of the tokens where that says more."""
        room = self.size.width - _TABLE_WIDTH - 7
        if room < 5:
            return Content()
        if total.cost_usd and not total.unpriced_calls:
            share = usage.cost_usd / total.cost_usd
        else:
            share = total_tokens(usage) / max(1, total_tokens(total))
        return Content.assemble(
            (f" {share:5.0%} ", MUTED), ("━" * round(share * room), "$secondary")
        )

    def _notes(self, total: Usage) -> list[Content]:
        plan = self._view.plan
        caps = [] if plan.budget_usd is None else [dollars(plan.budget_usd)]
        caps += [] if plan.budget_tokens is None else [f"{short_count(plan.budget_tokens)} tokens"]
        estimated, unpriced = total.estimated_calls, total.unpriced_calls
        notes = [
            *_labelled("burning", costs.burn_rates(self._view)),
            ("budget", "  ".join(caps) or "no cap"),
            ("estimated", f"{counted(estimated, 'call')}, marked ~" if estimated else ""),
            ("unpriced", counted(unpriced, "call") if unpriced else ""),
            *_labelled("model", [one_line(model) for model in plan.models]),
        ]
        return [
            Content.assemble((label.ljust(_LABEL_WIDTH), MUTED), text)
            for label, text in notes
            if text
        ]


def _labelled(label: str, texts: list[str]) -> list[tuple[str, str]]:
    return [("" if index else label, text) for index, text in enumerate(texts)]


def _row(label: str, usage: Usage) -> Content:
    counts = (costs.tokens(usage, count) for count in (usage.input_tokens, usage.output_tokens))
    return _cells(one_line(label), short_count(usage.llm_calls), *counts, costs.cost(usage))


def _cells(label: str, *cells: str) -> Content:
    figures = "".join(cell.rjust(width) for cell, width in zip(cells, _WIDTHS, strict=True))
    return Content(label).truncate(_LABEL_WIDTH, ellipsis=True, pad=True) + figures
