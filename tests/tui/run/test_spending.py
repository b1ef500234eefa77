"""The meters."""

import pytest

from coachbox.runlog.reading.formatting import dollars
from coachbox.runlog.records.events import Spent, Usage


def usage(calls, **more):
    priced = calls - more.get("unpriced_calls", 0)
    return Usage(
        llm_calls=calls,
        input_tokens=1000 * calls,
        output_tokens=100 * calls,
        cost_usd=priced / 100,
        **more,
    )


@pytest.mark.slow
@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_spending_is_metered_by_role_and_agent_and_projected(drive, coach, size):
    coach.plan(models=("big-model",), budget_usd=5)
    roles = {"critic": usage(15), "optimizer": usage(5)}
    coach.emit(Spent(total=usage(20), by_role=roles, by_agent={"ann": usage(7)}))
    coach.host.context.report(2, {"a": 1})

    async def script(screen):
        await screen.shows("$0.20 of $5.00  22k tokens  projected $1.00", "/min", "Policy v2")
        await screen.press("down", "tab")
        await screen.shows("Spending", "tokens/min", "$0.07", "$0.20 of $5.00")
        assert "critic 15 15k 1.5k $0.15" in " ".join(screen.line("critic").split())
        assert "ann 7 7k 700 $0.07" in " ".join(screen.line("$0.07").split())

    drive(coach.run, script, size)


def test_the_mock_and_both_caps_are_in_view_on_each_page_with_a_warning(drive, coach):
    coach.plan(models=("mock",), mock=True, budget_usd=0.5, budget_tokens=900_000)
    coach.emit(Spent(total=usage(20)))
    coach.host.context.report(2, {"a": 1})

    async def script(screen):
        for page in ("Policy v2", "Spending"):
            await screen.shows(page, "MOCK", "of $0.50", "of 900k tokens", "over the cap")
            await screen.press("tab")

    drive(coach.run, script)


@pytest.mark.slow
def test_an_unknown_price_is_never_free_and_estimates_are_marked(drive, coach):
    coach.plan(models=("local",))
    unknown = usage(20, unpriced_calls=20, estimated_calls=1)
    coach.emit(Spent(total=unknown, by_role={"actor": unknown}))
    coach.host.context.report(2, {"a": 1})

    async def script(screen):
        await screen.shows("price unknown", "~22k tokens", "projected ~110k tokens", "~20k")
        assert "$" not in screen.text
        coach.emit(Spent(total=usage(30, unpriced_calls=20), by_role={"critic": usage(10)}))
        await screen.shows("≥$0.10")

    drive(coach.run, script, (200, 50))


def test_a_small_amount_is_not_rounded_to_nothing():
    amounts = [0, 1e-6, 0.00123, 0.05, 0.0971, 1234.5]
    words = ["$0.00", "<$0.0001", "$0.0012", "$0.05", "$0.097", "$1,234.50"]
    assert list(map(dollars, amounts)) == words
