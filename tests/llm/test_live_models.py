"""Built-in models are live, a model's abilities are looked up, and a dead one is told of."""

import inspect
import json
import re
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price
from openai.types.shared import chat_model

from coachbox.configs import load_config
from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.loader import checked_config
from coachbox.configs.loading.overrides import Overrides
from coachbox.configs.providers import DEFAULT_MODEL, FIRST_MEANINGS, PRESETS, facts_of
from coachbox.llm import (
    Budget,
    LLMClient,
    LLMConfig,
    MemoryAccount,
    ModelError,
    OverBudgetError,
    Reply,
    Request,
    get_llm_config,
    require_ready,
)
from coachbox.llm.api.dialect import Dialect
from coachbox.llm.api.failures import failure_of
from coachbox.llm.readiness import obstacle_to, shutdown_notice
from coachbox.runlog.records.calls import read_calls
from coachbox.runlog.storage.ledger import Settled, read_ledger
from coachbox.trainers.textgrad.chain.answering import Chain

ASK = Request("?", "actor")
STORED = Path(__file__).parents[1] / "stored" / "format-1" / "runs" / "textgrad" / "config.json"


def deprecated_by(name):
    """Which of the installed libraries list a model as deprecated."""
    model = get_llm_config(name)
    notes = inspect.getsource(chat_model).partition("Deprecated values:")[2]
    price = calc_price(Usage(input_tokens=1), model.model_string, provider_api_url=model.address)
    verdicts = {
        "openai": model.model_string.removeprefix("openai/") in re.findall(r'"([\w.-]+)"', notes),
        "genai-prices": price.model.deprecated,
        "litellm": facts_of(model.model_string, model.base_url).shutdown,
    }
    return [library for library, verdict in verdicts.items() if verdict]


@pytest.mark.parametrize("name", {DEFAULT_MODEL: 0} | {n: 0 for n, p in PRESETS.items() if p.model})
def test_no_built_in_model_is_deprecated(name):
    assert deprecated_by(name) == []


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("gpt-4o-mini", "openai"),
        ("openrouter/openai/gpt-4o-mini", "openai"),
        ("gemini-2.0-flash", "genai-prices"),
        (FIRST_MEANINGS["together"], "litellm"),
    ],
)
def test_each_library_can_fail_that_test(name, library):
    assert library in deprecated_by(name)


@pytest.mark.parametrize(
    ("settings", "sees", "reasons"),
    [
        ({"name": "gpt-6-luna"}, True, True),
        ({"model_string": "gpt-6-sol"}, True, True),
        ({"name": "gpt-6-luna", "base_url": "http://127.0.0.1:9/v1"}, True, True),
        ({"name": "gpt-6-luna", "is_multimodal": False}, False, True),
        ({"name": "openrouter"}, True, True),
        ({"name": "together"}, True, True),
        ({"name": "groq"}, False, True),
        ({"name": "claude-haiku"}, True, True),
        ({"name": "claude-haiku-4-5"}, True, False),
        ({"name": "gpt-5.4-mini"}, True, False),
        ({"name": "gpt-9-vision-reasoning"}, False, False),
        ({"name": "ollama/qwen3"}, False, False),
    ],
)
def test_what_a_model_takes_comes_from_the_table(settings, sees, reasons):
    model = LLMConfig(**settings)
    assert (model.is_multimodal, model.is_reasoning) == (sees, reasons)
    assert model.max_tokens == (16384 if reasons else 4096)


@pytest.mark.parametrize(("name", "sent"), [("claude-sonnet", False), ("groq", True)])
def test_a_temperature_is_not_sent_to_a_model_that_is_listed_as_taking_none(name, sent):
    model = get_llm_config(name)
    assert ("temperature" in Dialect.expected_of(model).body(ASK, model, name)) == sent


@pytest.mark.slow
def test_the_table_is_read_without_importing_its_keeper():
    code = (
        "import sys; from coachbox.configs.schemas.llm import get_llm_config as get; "
        "assert get('gpt-6-luna').is_multimodal; "
        "assert not {'litellm', 'openai', 'genai_prices'} & set(sys.modules)"
    )
    subprocess.check_call([sys.executable, "-c", code])


@pytest.mark.parametrize("key", ["model", "llm_config", "textgrad_llm_config"])
def test_a_config_with_a_dead_model_opens_and_its_advice_works(key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    config = checked_config({"trainer": "textgrad", key: "gpt-5-mini"}, "the test")
    with pytest.raises(ModelError, match="gpt-5-mini was shut down on 2026-12-11") as caught:
        require_ready(config)
    flag, value = re.search(r"`coachbox resume RUN (\S+) (\S+)`", str(caught.value)).groups()
    advised = (
        Overrides([value], {}, None, None) if flag == "--set" else Overrides((), {}, value, None)
    )
    require_ready(advised.over([Layer("the run", config.to_dict())]))


def test_a_coming_shutdown_is_announced_and_stops_nothing(monkeypatch, caplog):
    class Before(date):
        today = staticmethod(lambda: date(2027, 1, 13))

    monkeypatch.setattr("coachbox.llm.readiness.date", Before)
    model = LLMConfig(name="gpt-4o-mini", api_key="sk-1")
    assert obstacle_to(model) is None
    broke = MemoryAccount(Budget(tokens=0))  # So that nothing is sent.
    with LLMClient(model, broke) as client, pytest.raises(OverBudgetError):
        client.complete(ASK)
    assert re.search("shuts down on 2027-01-14.*--model gpt-6-luna", caplog.text)
    assert shutdown_notice(get_llm_config(DEFAULT_MODEL)) is None


def test_a_dead_models_name_still_works_on_another_server(connect):
    assert connect(name="gpt-5-mini").complete(ASK).text == "ok"


def test_a_model_that_its_provider_does_not_find_gets_a_successor():
    told = failure_of(404, "No such model", {}).explain(get_llm_config("groq/retired"))
    assert "`coachbox resume RUN --model groq`" in told


@pytest.mark.parametrize("name", FIRST_MEANINGS)
def test_a_stored_run_keeps_the_model_that_its_short_name_meant(name):
    stored = json.loads(STORED.read_text()) | {"model": name, "llm_config": None}
    config = checked_config(stored, "the run")
    assert config.get_llm_config().model_string == FIRST_MEANINGS[name].partition("/")[2]
    moved = Overrides((), {}, name, None).over([Layer("the run", config.to_dict())])
    assert moved.get_llm_config().model_string == PRESETS[name].model


def test_a_new_run_keeps_its_model_when_the_short_name_moves_on(monkeypatch):
    Path("run.json").write_text('{"trainer": "textgrad", "model": "groq"}')
    config = load_config("run.json")
    model = config.get_llm_config()
    monkeypatch.setitem(PRESETS, "groq", PRESETS["together"])
    assert checked_config(config.to_dict(), "the run").get_llm_config() == model


def test_an_answer_bought_before_a_model_was_known_to_reason_is_still_found(chat_server, connect):
    chat_server.script = ["up", chat_server.Completion("Well", "length")]
    account, long = MemoryAccount(), Request("Explain", "actor")
    before = connect(account, name="gpt-6-luna", is_reasoning=False, max_tokens=4096)
    assert [before.complete(one).text for one in (ASK, long)] == ["up", ""]
    now = connect(account, name="gpt-6-luna")
    assert [now.complete(one) for one in (ASK, long)] == [Reply("up", remembered=True), Reply("ok")]


def test_the_replies_in_a_stored_ledger_are_still_found():
    run = STORED.parents[1] / "chain"
    settled = [one for one in read_ledger(run / "ledger.jsonl") if isinstance(one, Settled)]
    account = MemoryAccount(Budget(tokens=0))  # So that nothing is sent.
    account.paid_reply = {one.reply.key: one.reply for one in settled}.get
    config = checked_config(json.loads((run / "config.json").read_text()), "the run")
    calls = [call for call in read_calls(run / "calls.jsonl") if call.role == "actor"]
    with closing(Chain(config, account)) as chain:
        replies = [chain.ask(call.agent, call.system, call.prompt).text for call in calls]
    assert replies == [call.reply for call in calls] != []
