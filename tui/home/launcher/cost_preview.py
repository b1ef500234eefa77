"""What the launcher says of a run before it starts: why it can't, or what it is likely to cost."""

from textual.content import Content

from coachbox.configs.changes import is_capped
from coachbox.configs.schemas.llm import LLMRunConfig
from coachbox.runlog.reading.formatting import dollars, short_count
from coachbox.runlog.records.cost_estimate import CostEstimate, rough_span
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
    return rough_span(estimate.cost_usd, dollars, estimate.open_ended)


def is_uncapped(review: Review) -> bool:
    """Whether the run may cost money, and nothing limits how much."""
    config, estimate = review.config, review.estimate
    may_cost = estimate is not None and cost_words(estimate) != "free"
    return may_cost and isinstance(config, LLMRunConfig) and not is_capped(config)


def _likely(review: Review, estimate: CostEstimate, *, roomy: bool) -> list[Content]:
    calls = rough_span(estimate.calls, short_count, estimate.open_ended)
    tokens = rough_span(estimate.tokens, short_count)
    cost = (cost_words(estimate), "bold")
    lines = [Content.assemble("Likely ", (calls, "bold"), f" calls, {tokens} tokens. Cost: ", cost)]
    if roomy:
        lines += [
            Content.assemble((f"  {role:<11}", MUTED), rough_span(span, short_count))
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


def _plain(problem: str) -> str:
    """Reword a problem for the form, where values come from rows and not from flags."""
    for flag in ("--set: ", "--set ", "--model: ", "--base-url: "):
        problem = problem.removeprefix(flag)
    first, _, rest = prose(problem).partition("\n")
    if rest.startswith("--model") or ", --model mock" in rest:
        return f"{first[:-1]} in the form. mock needs no key, and learns nothing."
    return one_line(problem)
