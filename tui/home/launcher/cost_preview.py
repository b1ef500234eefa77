"""What the launcher says of a run before it starts: why it can't, or what it is likely to cost."""

from collections.abc import Callable

from textual.content import Content

from coachbox.configs.schemas.llm import LLMRunConfig
from coachbox.runlog.reading.formatting import dollars, short_count
from coachbox.runlog.records.cost_estimate import CostEstimate
from coachbox.tui.services import Review
from coachbox.tui.widgets.words import KEPT, MUTED, REFUSED, one_line, prose


def preview(review: Review | None, *, roomy: bool) -> Content:
    if review is None:
        return Content.styled("Checking the settings…", MUTED)
    lines = [REFUSED + Content.styled(f" {_plain(one)}", "$error") for one in review.problems]
    if not lines:
        lines.append(KEPT + " Ready to start. It goes on when you quit or lose the connection.")
    if review.estimate:
        if roomy:
            lines.append(Content())
        lines += _likely(review, review.estimate, roomy=roomy)
    elif not review.problems:
        lines.append(Content.styled("It calls no model, and so costs nothing.", MUTED))
    return Content("\n").join(lines)


def cost_words(estimate: CostEstimate) -> str:
    if estimate.cost_usd is None:
        return "unknown"
    if not any(estimate.cost_usd):
        return "free"
    return _span(estimate.cost_usd, lambda usd: dollars(_rough(usd)), estimate.open_ended)


def is_uncapped(review: Review) -> bool:
    """Whether the run may cost money, and nothing limits how much."""
    config, estimate = review.config, review.estimate
    if not (estimate and isinstance(config, LLMRunConfig)) or cost_words(estimate) == "free":
        return False
    return config.budget_usd is None and config.budget_tokens is None


def _likely(review: Review, estimate: CostEstimate, *, roomy: bool) -> list[Content]:
    calls = _span(estimate.calls, _count, estimate.open_ended)
    tokens = _span(estimate.tokens, _count, more=False)
    cost = (cost_words(estimate), "bold")
    lines = [Content.assemble("Likely ", (calls, "bold"), f" calls, {tokens} tokens. Cost: ", cost)]
    if roomy:
        lines += [
            Content.assemble((f"  {role:<11}", MUTED), _span(span, _count, more=False))
            for role, span in estimate.calls_by_role.items()
        ]
    notes = [*estimate.notes, _about_the_cap(review, estimate)]
    return lines + [Content.styled(one_line(note), MUTED) for note in notes if note]


def _about_the_cap(review: Review, estimate: CostEstimate) -> str:
    if is_uncapped(review):
        return f"Nothing caps it: {'budget_usd' if estimate.cost_usd else 'budget_tokens'} would."
    cap = getattr(review.config, "budget_usd", None)
    if cap is None or not estimate.cost_usd:
        return ""
    early = ", which may stop it early" if cap < estimate.cost_usd[1] else ""
    return f"It is capped at {dollars(cap)}{early}."


def _span(span: tuple[float, float], spell: Callable[[float], str], more: bool) -> str:
    return " to ".join(dict.fromkeys(map(spell, span))) + (" or more" if more else "")


def _rough(figure: float) -> float:
    """Round to two digits, which is more than an estimate knows."""
    return float(f"{figure:.2g}")


def _count(count: float) -> str:
    return short_count(_rough(count))


def _plain(problem: str) -> str:
    """Reword a problem for the form, where values come from rows and not from flags."""
    for flag in ("--set: ", "--set ", "--model: ", "--base-url: "):
        problem = problem.removeprefix(flag)
    first, _, rest = prose(problem).partition("\n")
    if rest.startswith("--model") or ", --model mock" in rest:
        return f"{first[:-1]} in the form. mock needs no key, and learns nothing."
    return one_line(problem)
