"""Meters, prices, caps and memory."""

import random
from dataclasses import replace

import pytest

from coachbox.configs import ConfigError
from coachbox.llm import (
    Budget,
    MemoryAccount,
    OverBudgetError,
    Reply,
    Request,
    TokenTracker,
    choose_model,
    get_llm_config,
)
from coachbox.llm.prices import Tokens, cost_of, prices_per_million

PRICED = {"input_price_per_million": 1000, "output_price_per_million": 2000}


def test_meters_equal_the_servers_count_by_role_and_agent(chat_server, connect):
    account = MemoryAccount()
    client = connect(account, **PRICED)
    requests = [Request("x" * n, ["actor", "critic"][n % 2], agent=f"a{n % 3}") for n in range(30)]
    client.map(client.complete, requests)
    total = account.total
    assert (total.llm_calls, total.input_tokens, total.output_tokens) == (
        30,
        chat_server.input_tokens,
        chat_server.output_tokens,
    )
    assert total.cost_usd == pytest.approx((total.input_tokens + 2 * total.output_tokens) / 1000)
    assert (total.estimated_calls, total.unpriced_calls) == (0, 0)
    assert {k: v.llm_calls for k, v in account.by_role.items()} == {"actor": 15, "critic": 15}
    assert [usage.llm_calls for usage in account.by_agent.values()] == [10, 10, 10]


@pytest.mark.parametrize("usage", [False, {"prompt_tokens": 0, "completion_tokens": 0}])
def test_a_missing_count_and_an_unknown_price_are_marked(chat_server, connect, usage):
    chat_server.script = [chat_server.Completion("up", usage=usage)]
    client = connect(name="gpt-6-luna")
    client.complete(Request("Which way?", "actor"))
    stats = client.tracker.get_stats()
    assert (stats["estimated_calls"], stats["unpriced_calls"], stats["cost_usd"]) == (1, 1, None)
    assert stats["input_tokens"] > stats["output_tokens"] > 0


def test_reasoning_that_shows_only_in_the_total_is_counted(chat_server, connect):
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 511}
    chat_server.script = [chat_server.Completion("up", usage=usage)]
    client = connect()
    client.complete(Request("?", "actor"))
    assert client.tracker.usage.output_tokens == 501


@pytest.mark.parametrize("budget", [Budget(tokens=6000), Budget(usd=7)])
def test_a_cap_holds_against_the_costliest_tokenizer_and_loses_no_reply(
    chat_server, connect, budget
):
    def reply(body):
        size = len(body["messages"][0]["content"].encode()) + 30
        usage = {"prompt_tokens": size, "completion_tokens": body["max_tokens"]}
        return chat_server.Completion("up", usage=usage)

    chat_server.reply, chat_server.delay = reply, 0.01
    account, sizes = MemoryAccount(budget), random.Random(0)
    client = connect(account, **PRICED)
    prompts = [f"{n}" + "球" * sizes.randrange(100) for n in range(99)]
    with pytest.raises(OverBudgetError):
        client.map(lambda prompt: client.complete(Request(prompt, "a", max_tokens=50)), prompts)
    assert not budget.exceeded_by(account.total)
    assert account.total.input_tokens == chat_server.input_tokens > 3500
    assert (account.total.llm_calls, account.total.estimated_calls) == (chat_server.calls, 0)


def test_a_server_that_passes_the_bound_has_more_reserved(chat_server, connect, caplog):
    usage = {"prompt_tokens": 900, "completion_tokens": 1}
    chat_server.reply = lambda body: chat_server.Completion("up", usage=usage)
    client = connect(MemoryAccount(Budget(tokens=1500)), max_tokens=10)
    client.complete(Request("A", "actor"))
    with pytest.raises(OverBudgetError):
        client.complete(Request("B", "actor"))
    assert "more is now reserved" in caplog.text


def test_a_dollar_cap_without_a_price_sends_nothing(chat_server, connect):
    with pytest.raises(ConfigError, match="no known price"):
        connect(MemoryAccount(Budget(usd=1))).complete(Request("?", "actor"))
    assert chat_server.requests == []


def test_equal_requests_are_bought_once_even_in_flight_and_across_clients(chat_server, connect):
    chat_server.delay = 0.1
    account = MemoryAccount()
    clients = [connect(account), connect(account)]
    replies = clients[0].map(
        lambda n: clients[n % 2].complete(Request("Same", f"role {n}", agent=str(n))), range(8)
    )
    assert (chat_server.calls, replies.count(Reply("ok", remembered=True))) == (1, 7)


def test_any_other_difference_is_a_new_call(chat_server, connect):
    account, request = MemoryAccount(), Request("Same", "actor")
    changes = [
        *({}, {"draw": "2"}, {"temperature": 1}, {"system": "s"}, {"turns": (("a", "b"),)}),
        *({"images": (b"a",)}, {"images": (b"b",)}, {"max_tokens": 5}, {"schema": {}}),
    ]
    client = connect(account)
    for change in changes:
        client.complete(replace(request, **change))
    for settings in ({"name": "other"}, {"extra_body": {"seed": 1}}):
        connect(account, **settings).complete(request)
    assert chat_server.calls == len(changes) + 2


def test_prices_belong_to_the_server_and_not_to_the_name():
    luna = get_llm_config("gpt-6-luna")
    assert prices_per_million(luna) == (0.1, 0.5)
    assert cost_of(luna, Tokens(10**5, 0, cached=10**5)) == pytest.approx(0.001)
    assert prices_per_million(choose_model("gpt-6-luna", "http://localhost:9/v1")) is None
    assert prices_per_million(get_llm_config("openai/never-made")) is None


def test_a_tracker_adds_up_and_estimates():
    tracker = TokenTracker()
    tracker.add_usage(1000, 500)
    assert tracker.estimate_cost(10**5, 10**5) == pytest.approx(0.06)
    stats = tracker.get_stats()
    assert (stats["total_tokens"], stats["cost_usd"]) == (1500, pytest.approx(0.00035))
    assert TokenTracker("mine", 1, 2).estimate_cost(10**6, 10**6) == 3
    assert TokenTracker(input_price=1).estimate_cost(10**5, 10**5) == pytest.approx(0.15)
    assert TokenTracker("mine").estimate_cost(1, 1) is None
