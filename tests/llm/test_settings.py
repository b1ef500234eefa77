"""Naming a model. No test here makes a call."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from coachbox.configs import ConfigError
from coachbox.configs.loading.problems import describe_problems
from coachbox.configs.schemas.llm import LLMRunConfig, ModelChoice
from coachbox.llm import (
    LLMConfig,
    ModelError,
    choose_model,
    get_llm_config,
    list_available_models,
    require_ready,
)
from coachbox.llm.prices import prices_per_million

KEY = "sk-0123456789abcdefghij"


class Run(LLMRunConfig):
    trainer: str = "any"
    critic: ModelChoice | None = None


@pytest.mark.parametrize(
    ("name", "host", "variable"),
    [
        ("gpt-4o", "https://api.openai.com/", "OPENAI_API_KEY"),
        ("o4-mini", "https://api.openai.com/", "OPENAI_API_KEY"),
        ("claude-haiku", "https://api.anthropic.com/", "ANTHROPIC_API_KEY"),
        ("gemini-pro", "https://generativelanguage.googleapis.com/", "GEMINI_API_KEY"),
        ("deepseek-reasoner", "https://api.deepseek.com/", "DEEPSEEK_API_KEY"),
        ("together", "https://api.together.xyz/", "TOGETHER_API_KEY"),
        ("groq/openai/gpt-oss-20b", "https://api.groq.com/", "GROQ_API_KEY"),
        ("openrouter/openai/gpt-4o", "https://openrouter.ai/", "OPENROUTER_API_KEY"),
        ("ollama/qwen3:4b", "http://localhost:11434/", None),
        ("lmstudio", "http://localhost:1234/", None),
    ],
)
def test_a_name_has_its_providers_url_and_key(name, host, variable):
    model = get_llm_config(name)
    assert (model.address.startswith(host), model.api_key_env_var) == (True, variable)


@pytest.mark.parametrize("name", list_available_models())
def test_every_preset_has_a_price_and_survives_storage(name):
    model = get_llm_config(name)
    assert any(prices_per_million(model)) == bool(model.api_key_env_var)
    assert LLMConfig.from_dict(json.loads(json.dumps(model.to_dict()))) == model
    assert Run(**Run(llm_config=name).to_dict()).get_llm_config() == model


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://api.groq.com/openai/v1/", "GROQ_API_KEY"),
        ("https://api.openai.com/v1/chat/completions", "OPENAI_API_KEY"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example/v1", None),
        ("https://api.openai.com@gateway.example/v1", None),
    ],
)
def test_the_url_decides_whose_key_is_used(url, variable):
    assert choose_model("gpt-4o", url).api_key_env_var == variable
    assert LLMConfig(name="a", model_string="b", base_url=url).api_key_env_var == variable
    stored = Run(llm_config="gpt-4o").to_dict()
    stored["llm_config"]["base_url"] = url
    assert Run(**stored).get_llm_config().api_key_env_var == variable


@pytest.mark.parametrize("name", ["mock", "local", "openai/gpt-4o", "my model.gguf", "groq"])
def test_any_name_goes_to_a_base_url_as_it_is(name):
    model = Run(model=name, base_url="http://gpu.example:8000/v1").get_llm_config()
    assert (model.model_string, model.is_mock, model.local_source) == (name, False, None)


def test_a_stored_run_needs_neither_the_json_file_nor_the_folder():
    Path("m.json").write_text(json.dumps({"name": "mine", "model_string": "big", "max_tokens": 7}))
    stored = Run(model="m.json", critic="m.json").to_dict()
    Path("m.json").unlink()
    run = Run(**stored)
    assert (run.get_llm_config().model_string, run.critic.max_tokens) == ("big", 7)
    assert Run(model="m.gguf").model == f"local:{Path.cwd() / 'm.gguf'}"


def test_settings_that_name_no_model_change_the_main_one():
    run = Run(model="groq", llm_config={"api_key": KEY}, critic={"timeout": 5}, max_concurrency=2)
    critic = run.resolve_model(run.critic)
    assert (critic.name, critic.api_key, critic.timeout, critic.max_concurrency) == (
        "groq",
        KEY,
        5,
        2,
    )
    moved = Run(llm_config={"api_key": KEY}, critic={"base_url": "http://gpu.example/v1"})
    assert (moved.critic.api_key, moved.critic.api_key_env_var) == (None, None)


def test_secrets_are_neither_stored_nor_shown_and_return_only_to_their_server():
    url = f"https://me:{KEY}@gpu.example/v1?api-version=2&key={KEY}"
    run = Run(model="m", base_url=url, critic={"name": "gpt-4o", "api_key": KEY})
    assert (
        KEY not in f"{run} {run!r} {run.to_dict()} {run.model_dump_json()} {run.get_llm_config()}"
    )
    assert run.to_dict()["base_url"] == "https://gpu.example/v1?api-version=2"
    assert Run(**run.to_private_dict()) == Run(**run.to_dict()).with_secrets_of(run) == run
    elsewhere = Run(model="m", base_url="https://other.example/v1", critic="groq")
    assert elsewhere.with_secrets_of(run).secrets() == {}


@pytest.mark.parametrize(
    ("values", "told"),
    [
        ({"model": "gpt6-luna"}, "Did you mean gpt-6-luna?"),
        ({"model": "local:qwen"}, "local:OWNER/REPOSITORY"),
        ({"critic": "none.json"}, "critic none.json: can't be read"),
        ({"critic": {"name": "groq", "apikey": KEY}}, "Did you mean api_key?"),
        ({"critic": {"name": "groq", "api_key": [KEY]}}, "critic.api_key should be text"),
        ({"critic": {"name": "groq", "api_key_env_var": KEY}}, "not the key itself"),
        ({"critic": [{"api_key": KEY}]}, "critic should be a group"),
        ({"critic": {"name": "groq", "extra_body": {"n": 2}}}, "can't hold n"),
        ({"base_url": f"me:{KEY}@localhost:8000"}, "base_url should be a URL"),
        ({"base_url": f"http://me:12/{KEY}@localhost"}, "base_url should be a URL"),
    ],
)
def test_a_mistake_is_explained_without_the_key(values, told):
    with pytest.raises(ValidationError) as caught:
        Run(**values)
    described = describe_problems(caught.value, lambda keys: "file")
    assert told in described
    assert KEY[:12] not in described + str(caught.value)


def test_with_no_model_set_up_the_choices_are_told(monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    with pytest.raises(ModelError, match=r"(?s)OPENAI_API_KEY.*groq \(its key is set\).*mock"):
        require_ready(Run())
    require_ready(Run(model="groq", budget_usd=1))


def test_a_key_that_may_be_another_servers_is_not_used(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    with pytest.raises(ModelError, match="OPENAI_BASE_URL names another server"):
        require_ready(Run())


def test_a_dollar_cap_needs_a_price():
    server = {"model": "gpt-4o", "base_url": "http://127.0.0.1:9/v1"}
    with pytest.raises(ConfigError, match="no known price"):
        require_ready(Run(**server, budget_usd=1))
    require_ready(Run(**server, budget_tokens=1))
    require_ready(Run(model="ollama/qwen3", budget_usd=0))


@pytest.mark.slow
def test_the_listing_shows_prices_and_needs_and_loads_no_openai(monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    code = (
        "import sys; from coachbox.cli.reports.models import models; models(json=False); "
        "assert 'openai' not in sys.modules"
    )
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    rows = {line.split()[0]: " ".join(line.split()) for line in shown.splitlines()}
    assert "0.10, 0.50 needs OPENAI_API_KEY" in rows["gpt-6-luna"]
    assert (" ready " in rows["groq"], "free ready" in rows["mock"], KEY in shown) == (
        True,
        True,
        False,
    )
