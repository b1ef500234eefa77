"""Whether a model can be used, as far as can be told at once and offline."""

import os
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from coachbox.configs import ConfigError
from coachbox.configs.credentials import checked_url, is_loopback
from coachbox.configs.providers import OPENAI, PRESETS, PROVIDERS, facts_of, is_gguf, provider_at
from coachbox.configs.schemas.llm import LLMConfig, LLMRunConfig
from coachbox.llm.api.failures import how_to_switch
from coachbox.llm.errors import ModelError
from coachbox.llm.local import llama
from coachbox.llm.prices import prices_per_million, unpriced_option


@dataclass(frozen=True)
class Obstacle:
    """What stands in a model's way, in a few words and then with what to do."""

    brief: str
    message: str


def require_ready(config: LLMRunConfig) -> None:
    """Raise unless every model of a run is set up, and priced if its cost is capped."""
    for model in config.models_in_use():
        if obstacle := obstacle_to(model, _own_key(config, model)):
            raise ModelError(obstacle.message)
        if config.budget_usd is not None:
            require_price(model)


def require_price(model: LLMConfig) -> None:
    """Refuse a cap in dollars that could not be kept."""
    if option := unpriced_option(model):
        raise ConfigError(
            f"budget_usd can't be kept, because {model.name} has no known price with {option}.\n"
            "Use budget_tokens, or do without that. If it adds no fee, you may also set "
            "llm_config.input_price_per_million and llm_config.output_price_per_million."
        )
    if prices_per_million(model) is None:
        raise ConfigError(
            f"budget_usd can't be kept, because {model.name} at {model.address} has no known "
            "price.\nUse budget_tokens, or set llm_config.input_price_per_million and "
            "llm_config.output_price_per_million."
        )


def obstacle_to(model: LLMConfig, role_key: str | None = None) -> Obstacle | None:
    """Why a call could not even be made. `role_key` is the setting of a role's own model."""
    if model.is_mock:
        return None
    if source := model.local_source:
        return _local_obstacle(source)
    if (day := facts_of(model.model_string, model.base_url).shutdown) and day <= date.today():
        return Obstacle(
            "shut down",
            f"{model.model_string} was shut down on {day}.\n{how_to_switch(model, role_key)}",
        )
    key, variable = model.get_api_key(), model.api_key_env_var
    if key is None and (variable or provider_at(model.address)) and not is_loopback(model.address):
        variable = variable or "llm_config.api_key"
        return Obstacle(
            f"needs {variable}",
            f"{model.name} needs an API key in {variable}. Set it, or choose another model:\n"
            + _choices(),
        )
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        where = "api_key" if model.api_key else variable
        return Obstacle(f"bad {where}", f"{where} has characters that no key has. Copy it again.")
    if model.base_url is None and not model.api_key and _openai_is_redirected():
        return Obstacle(
            "OPENAI_BASE_URL is set",
            "OPENAI_BASE_URL names another server, so it is not clear whose key you have set.\n"
            f'To use that server, add --base-url "$OPENAI_BASE_URL" --set '
            f"llm_config.api_key_env_var={variable}. To use OpenAI, unset it.",
        )
    return None


def shutdown_notice(model: LLMConfig) -> str | None:
    """A warning and on a second line what to do, if the provider has set a day to end the model."""
    if day := facts_of(model.model_string, model.base_url).shutdown:
        return f"{model.model_string} shuts down on {day}.\n{how_to_switch(model)}"
    return None


def _own_key(config: LLMRunConfig, model: LLMConfig) -> str | None:
    """The setting that gives a role this model as its own, where --model does not reach."""
    roles = ((k, v) for k, v in config if isinstance(v, LLMConfig) and k != "llm_config")
    return next((key for key, own in roles if config.resolve_model(own) == model), None)


def _local_obstacle(source: str) -> Obstacle | None:
    if not llama.find_program():
        return Obstacle(
            "needs llama-server",
            "A local model needs llama.cpp's llama-server, on PATH or in COACHBOX_LLAMA_SERVER.\n"
            "Install it with `conda install -c conda-forge llama.cpp` or `brew install llama.cpp`.",
        )
    if is_gguf(source) and not Path(source).is_file():
        return Obstacle("no such file", f"There is no model file {source}. Check --model.")
    return None


def _openai_is_redirected() -> bool:
    url = os.environ.get("OPENAI_BASE_URL")
    try:
        return bool(url) and provider_at(checked_url(url or "")) is not OPENAI
    except ValueError:
        return True


def _choices() -> str:
    keyed: dict[str, str] = {}
    for name, preset in PRESETS.items():
        variable = PROVIDERS[preset.provider].key_variable
        if variable and os.environ.get(variable):
            keyed.setdefault(variable, f"--model {name} (its key is set), ")
    return (
        f"{''.join(keyed.values())}--model local (llama.cpp on this machine), --model NAME "
        "--base-url URL (any server), --model mock (learns nothing), or one of `coachbox models`."
    )
