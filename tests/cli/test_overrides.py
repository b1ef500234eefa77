"""What `--model` and `--base-url` make of a config's own models. No server is called."""

import pytest

from coachbox.configs.loading.layers import Layer
from coachbox.configs.loading.overrides import Overrides

URL, OTHER = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


def models(values, model=None, base_url=None):
    layer = Layer("a file", {"trainer": "textgrad", **values})
    return Overrides((), {}, model, base_url).over([layer]).models_in_use()


def test_with_the_mock_nothing_real_is_left():
    real = {"model": "m", "base_url": URL, "textgrad_llm_config": "gpt-6.2-sol"}
    assert all(model.is_mock for model in models(real, "mock"))


def test_a_stored_server_stays_for_a_plain_name_and_goes_for_a_preset():
    stored = {"model": "m", "base_url": URL}
    assert models(stored, "bigger")[0].base_url == URL
    assert models(stored, "gpt-6-luna")[0].base_url is None


@pytest.mark.parametrize("key", [{"api_key": "sk-1"}, {"api_key_env_var": "OPENAI_API_KEY"}])
def test_a_providers_key_and_prices_do_not_follow_base_url(monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    prices = {"input_price_per_million": 1, "output_price_per_million": 2}
    theirs = {"name": "n", "model_string": "m", "base_url": None, **prices, **key}
    moved = models({"llm_config": theirs}, base_url=URL)[0]
    assert (moved.base_url, moved.get_api_key(), moved.input_price_per_million) == (URL, None, None)
    own = models({"llm_config": theirs | {"base_url": OTHER}}, base_url=URL)[0]
    assert (own.base_url, own.input_price_per_million) == (URL, 1)
