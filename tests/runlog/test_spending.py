import pytest

from coachbox.runlog import RunError
from coachbox.runlog.records.events import Usage
from coachbox.runlog.storage.ledger import Ledger, PaidReply
from coachbox.runlog.storage.spending import Budget, OverBudgetError, Spending

DOLLAR = Budget(usd=1)


def call(usd=0.0, tokens=0):
    return Usage(llm_calls=1, cost_usd=usd, input_tokens=tokens)


def test_calls_in_flight_hold_their_worst_case_until_settled(run):
    spending = Spending(Ledger(run.ledger))
    first = spending.try_reserve(call(0.6), DOLLAR)
    assert spending.try_reserve(call(0.6), DOLLAR) is None
    spending.settle(first, call(0.1))
    spending.settle(spending.try_reserve(call(0.6), DOLLAR), call(0.5))
    with pytest.raises(OverBudgetError, match=r"\$1"):
        spending.try_reserve(call(0.6), DOLLAR)
    assert spending.total == Usage(llm_calls=2, cost_usd=0.6)


def test_tokens_have_a_cap_of_their_own(run):
    with pytest.raises(OverBudgetError, match="100 tokens"):
        Spending(Ledger(run.ledger)).try_reserve(call(tokens=101), Budget(tokens=100))


def test_after_a_crash_an_unsettled_call_counts_at_its_worst(run):
    spending = Spending(Ledger(run.ledger))
    spending.settle(spending.try_reserve(call(0.5), DOLLAR), call(0.25))
    spending.try_reserve(call(0.5), DOLLAR)
    assert Spending(Ledger(run.ledger)).total == Usage(llm_calls=2, cost_usd=0.75)


def test_a_damaged_entry_is_never_passed_over(run):
    run.ledger.write_text("{\n")
    with pytest.raises(RunError, match="line 1, is damaged"):
        Ledger(run.ledger)


def test_replies_and_meters_by_role_and_agent_are_read_back(run):
    spending, reply = Spending(Ledger(run.ledger)), PaidReply(key="k", text="up")
    spent = spending.settle(
        spending.try_reserve(call(0.5), DOLLAR, "actor", "a"), call(0.25), reply
    )
    assert (spent.by_role, spent.by_agent) == ({"actor": call(0.25)}, {"a": call(0.25)})
    spending.try_reserve(call(0.5), DOLLAR, "critic")
    again = Spending(Ledger(run.ledger))
    assert again.by_role == {"actor": call(0.25), "critic": call(0.5)}
    assert (again.by_agent, again.replies) == ({"a": call(0.25)}, {"k": reply})
