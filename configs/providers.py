"""Model providers and short names for models. A new provider needs only the two tables here."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from coachbox.configs.code import expanded
from coachbox.configs.model_table import ModelFacts, look_up
from coachbox.configs.suggestions import did_you_mean

DEFAULT_MODEL = "gpt-6-luna"
MOCK = "mock"
LOCAL = "local:"
"""The prefix of a `model_string` for which coachbox runs llama.cpp itself."""
DEFAULT_LOCAL_MODEL = "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M"
"""Openly licensed, small enough for a laptop, and it answers without first thinking at length."""

FREE: dict[str, Any] = {"input_price_per_million": 0, "output_price_per_million": 0}
_OWN_MACHINE = {**FREE, "timeout": 1800}


@dataclass(frozen=True)
class Provider:
    """An OpenAI-compatible service. Without a `key_variable`, it is a server that the user runs."""

    title: str
    url: str
    key_variable: str | None = None
    own_models: str | None = None
    """A pattern for the start of model names that only this provider uses."""
    litellm_name: str | None = None
    """Its name in litellm's table of models, if that differs from its key here."""


PROVIDERS = {
    "openai": Provider(
        "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", r"gpt-|chatgpt-|o\d|ft:"
    ),
    "anthropic": Provider(
        "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-"
    ),
    "gemini": Provider(
        "Google",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "gemini-",
    ),
    "deepseek": Provider(
        "DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "deepseek-[^/]*$"
    ),
    "together": Provider(
        "Together", "https://api.together.xyz/v1", "TOGETHER_API_KEY", litellm_name="together_ai"
    ),
    "groq": Provider("Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "openrouter": Provider("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": Provider("Ollama", "http://localhost:11434/v1"),
    "vllm": Provider("vLLM", "http://localhost:8000/v1"),
    "lmstudio": Provider("LM Studio", "http://localhost:1234/v1"),
    "llamacpp": Provider("llama.cpp", "http://localhost:8080/v1"),
}
OPENAI = PROVIDERS["openai"]


@dataclass(frozen=True)
class Preset:
    """One model of a provider. An empty `model` is whichever one the server has."""

    provider: str
    model: str = ""


PRESETS = {
    "gpt-6-luna": Preset("openai", "gpt-6-luna"),
    "gpt-6.1-terra": Preset("openai", "gpt-6.1-terra"),
    "gpt-6.2-sol": Preset("openai", "gpt-6.2-sol"),
    "claude-haiku": Preset("anthropic", "claude-haiku-5-5"),
    "claude-sonnet": Preset("anthropic", "claude-sonnet-5-5"),
    "gemini-flash": Preset("gemini", "gemini-3.8-flash"),
    "gemini-pro": Preset("gemini", "gemini-3.1-pro-preview"),
    "deepseek": Preset("deepseek", "deepseek-flash"),
    "together": Preset("together", "zai-org/GLM-5.3-Flash"),
    "groq": Preset("groq", "openai/gpt-oss-120b"),
    "openrouter": Preset("openrouter", "openai/gpt-6-luna"),
    "ollama": Preset("ollama"),
    "vllm": Preset("vllm"),
    "lmstudio": Preset("lmstudio"),
    "llamacpp": Preset("llamacpp"),
}
"""The short names. A provider's first is the one that messages suggest."""

FIRST_MEANINGS = {
    "claude-haiku": "anthropic/claude-haiku-4-5",
    "claude-sonnet": "anthropic/claude-sonnet-4-6",
    "gemini-flash": "gemini/gemini-3.5-flash",
    "gemini-pro": "gemini/gemini-3.1-pro-preview",
    "deepseek": "deepseek/deepseek-v4-flash",
    "together": "together/meta-llama/Llama-3.3-70B-Instruct-Turbo",
    "groq": "groq/openai/gpt-oss-120b",
    "openrouter": "openrouter/openai/gpt-4o-mini",
}
"""What each short name means in a stored run that holds it in place of a `full_name`."""


def list_available_models() -> dict[str, str]:
    """The predefined models, each with a description."""
    described = {}
    for name, preset in PRESETS.items():
        provider = PROVIDERS[preset.provider]
        own_server = f"Your {provider.title} server at {provider.url}"
        described[name] = f"{preset.model} from {provider.title}" if preset.model else own_server
    return described | {
        "local": f"{DEFAULT_LOCAL_MODEL} on this machine",
        MOCK: "A mock that tries the loop offline, and learns nothing",
    }


def provider_at(url: str | None) -> Provider | None:
    """The cloud provider at this URL, whose key may be sent there. No URL means OpenAI."""
    parts = urlsplit(url or OPENAI.url)
    if parts.scheme != "https" or parts.port not in (None, 443):
        return None
    clouds = (provider for provider in PROVIDERS.values() if provider.key_variable)
    return next((p for p in clouds if urlsplit(p.url).hostname == parts.hostname), None)


def facts_of(model_string: str, url: str | None) -> ModelFacts:
    """What is known of the model that the server at this URL has under this name."""
    if is_mock_or_local(model_string, url):
        return ModelFacts()
    provider = provider_at(url)
    names = (one.litellm_name or key for key, one in PROVIDERS.items() if one is provider)
    return look_up(next(names, None), model_string)


def full_name(name: str) -> str:
    """`PROVIDER/MODEL` for a short name. Runs store it, since short names move to newer models."""
    preset = PRESETS.get(name)
    return (
        f"{preset.provider}/{preset.model}" if preset and preset.model not in ("", name) else name
    )


def preset_at(url: str | None) -> str | None:
    """A predefined model of the cloud provider at this URL."""
    provider = provider_at(url)
    return next((name for name, p in PRESETS.items() if PROVIDERS[p.provider] is provider), None)


def is_gguf(source: str) -> bool:
    """Whether a local model is a file, as opposed to a hub repository."""
    return source.lower().endswith(".gguf")


def is_mock_or_local(model_string: str, url: str | None) -> bool:
    return url is None and (model_string == MOCK or model_string.startswith(LOCAL))


def is_local(name: str) -> bool:
    """Whether coachbox would run this model itself."""
    return name == "local" or name.startswith(LOCAL) or is_gguf(name)


def settings_of(name: str, base_url: str | None = None) -> dict[str, Any]:
    """The `LLMConfig` values that a name stands for. Raises `LookupError` with advice."""
    preset = PRESETS.get(name)
    if base_url is not None:
        provider = preset and PROVIDERS[preset.provider]
        if preset and (not preset.model or provider == provider_at(base_url)):
            return {**_preset_settings(preset), "name": name, "base_url": base_url}
        # Another server has its own names for models, so the name is passed on unchanged.
        return {"name": name, "model_string": name, "base_url": base_url}
    if name == MOCK:
        return {"name": name, "model_string": MOCK, **FREE}
    if is_local(name):
        return _local_settings(name)
    return {**_preset_settings(preset or _as_preset(name)), "name": name}


def _as_preset(name: str) -> Preset:
    prefix, _, model = name.partition("/")
    if prefix not in PROVIDERS or not model:
        owners = (k for k, p in PROVIDERS.items() if p.own_models and re.match(p.own_models, name))
        prefix, model = next(owners, ""), name
    if not prefix:
        hint = did_you_mean(name, list_available_models(), "`coachbox models` lists them")
        raise LookupError(f"{name!r} is not a known model, and needs a base URL. {hint}")
    return Preset(prefix, model)


def _preset_settings(preset: Preset) -> dict[str, Any]:
    provider = PROVIDERS[preset.provider]
    return {
        "model_string": preset.model,
        "base_url": None if provider is OPENAI else provider.url,
        **({} if provider.key_variable else {**_OWN_MACHINE, "max_concurrency": 4}),
    }


def _local_settings(name: str) -> dict[str, Any]:
    source = DEFAULT_LOCAL_MODEL if name == "local" else name.removeprefix(LOCAL)
    if is_gguf(source):
        path = expanded(source).absolute()
        name, source = LOCAL + path.name, str(path)
    elif not re.fullmatch(r"\w[\w.-]*/[\w.-]+(:[\w.-]+)?", source):
        raise LookupError(f"{name!r} should be local:OWNER/REPOSITORY[:QUANT] or local:FILE.gguf")
    return {
        "name": name,
        "model_string": LOCAL + source,
        "max_tokens": 2048,
        "max_concurrency": 1,
        "context_size": 16384,
        **_OWN_MACHINE,
    }
