"""The meter and the cap follow the real bill."""

from dataclasses import replace

import pytest
from genai_prices.data import providers
from genai_prices.data_snapshot import DataSnapshot, set_custom_snapshot

from coachbox.configs import ConfigError
from coachbox.llm import Budget, LLMConfig, MemoryAccount, OverBudgetError, Request, get_llm_config
from coachbox.llm.api.dialect import Dialect
from coachbox.llm.prices import Tokens, cost_of
from coachbox.llm.readiness import require_price

ASK = Request("?", "actor")
LUNA = {"name": "gpt-6-luna", "max_tokens": 1000}
COUNT = {"prompt_tokens": 100, "completion_tokens": 1000}


@pytest.fixture
def _listed():
    """Make OpenAI's price list that of loopback servers."""
    openai = next(provider for provider in providers if provider.id == "openai")
    loopback = replace(openai, api_pattern=r"http://127\.0\.0\.1")
    set_custom_snapshot(DataSnapshot([loopback], from_auto_update=False))
    yield
    set_custom_snapshot(None)


@pytest.mark.usefixtures("_listed")
@pytest.mark.parametrize(
    ("asked", "used", "times"),
    [
        (None, None, 1),
        ("priority", None, 2),
        ("fast", "priority", 2),
        ("priority", "default", 1),
        ("flex", "flex", 0.5),
        ("auto", "priority", 2),
    ],
)
def test_a_call_costs_what_its_tier_does(chat_server, connect, asked, used, times):
    chat_server.script = [chat_server.Completion("up", usage=COUNT, beside={"service_tier": used})]
    client = connect(**LUNA, extra_body={"service_tier": asked} if asked else {})
    client.complete(ASK)
    assert client.tracker.usage.cost_usd == pytest.approx(times * (100 * 0.1 + 1000 * 0.5) / 1e6)


@pytest.mark.usefixtures("_listed")
@pytest.mark.parametrize(("tier", "times"), [("default", 1), ("priority", 2), ("auto", 2)])
@pytest.mark.parametrize(("size", "rates"), [(10**5, (0.125, 0.5)), (3 * 10**5, (0.25, 0.75))])
def test_a_cap_holds_against_tiers_cache_writes_and_long_prompts(
    chat_server, connect, tier, times, size, rates
):
    usage = {**COUNT, "prompt_tokens": size, "prompt_tokens_details": {"cache_write_tokens": size}}
    used = {"service_tier": "priority" if times == 2 else "default"}
    chat_server.reply = lambda body: chat_server.Completion("up", usage=usage, beside=used)
    bill = times * (size * rates[0] + 1000 * rates[1]) / 1e6
    account = MemoryAccount(Budget(usd=1.95 * bill))
    client = connect(account, **LUNA, extra_body={"service_tier": tier})
    client.complete(Request("." * size, "actor"))
    with pytest.raises(OverBudgetError):
        client.complete(Request("," * size, "actor"))
    assert (chat_server.calls, account.total.cost_usd) == (1, pytest.approx(bill))


@pytest.mark.usefixtures("_listed")
@pytest.mark.parametrize(
    "settings",
    [
        {"extra_body": {"service_tier": "scale"}},
        {"extra_body": {"speed": "fast"}},
        {"extra_body": {"prompt_cache_options": {"ttl": "12h"}}},
        {"extra_body": {"not_yet_invented": True}},
        {"extra_body": {"web_search_options": {}}},
        {
            "extra_body": {"plugins": [{"id": "web"}]},
            "input_price_per_million": 1,
            "output_price_per_million": 1,
        },
    ],
)
def test_an_option_of_unknown_price_takes_no_dollar_cap(chat_server, connect, settings):
    [option] = settings["extra_body"]
    with pytest.raises(ConfigError, match=f"no known price with {option}"):
        connect(MemoryAccount(Budget(usd=1)), **LUNA, **settings).complete(ASK)
    assert chat_server.requests == []
    client = connect(**LUNA, **settings)
    client.complete(ASK)
    assert client.tracker.get_stats()["cost_usd"] is None


def test_an_option_that_only_steers_the_model_keeps_the_price():
    steered = LLMConfig(name="gpt-6-luna", extra_body={"reasoning_effort": "none", "seed": 1})
    assert cost_of(steered, Tokens(1000, 0)) == pytest.approx(0.0001)


def test_openai_is_not_left_to_choose_a_dearer_tier():
    def tier(**settings):
        model = LLMConfig(**settings)
        return Dialect().body(ASK, model, model.model_string).get("service_tier")

    assert (tier(name="gpt-6-luna"), tier(name="groq")) == ("default", None)
    assert tier(name="gpt-6-luna", extra_body={"service_tier": "flex"}) == "flex"


@pytest.mark.parametrize(
    "charged",
    [
        {"cost": 0.4, "cost_details": {"upstream_inference_cost": 0.4}},
        {"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.3}},
    ],
)
def test_a_servers_own_bill_counts_and_is_reserved_from_then_on(chat_server, connect, charged):
    chat_server.reply = lambda body: chat_server.Completion("up", usage=COUNT | charged)
    account = MemoryAccount(Budget(usd=1))
    client = connect(account, input_price_per_million=1, output_price_per_million=1)
    with pytest.raises(OverBudgetError):
        [client.complete(Request(prompt, "actor")) for prompt in "ABC"]
    assert (chat_server.calls, account.total.cost_usd) == (2, pytest.approx(0.8))


def test_a_model_that_searches_unasked_takes_no_dollar_cap():
    with pytest.raises(ConfigError, match="web_search"):
        require_price(get_llm_config("gpt-5-search-api"))
