"""What a model accepts and when it shuts down, from the table that litellm keeps."""

import json
import re
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

_FILE = "model_prices_and_context_window_backup.json"
_CLOSED_MAKERS = ("openai", "anthropic", "google")
"""Only these makers host their own models, so the facts also hold behind a router."""


@dataclass(frozen=True)
class ModelFacts:
    """What a model accepts. The defaults are for one that the table lacks."""

    takes_images: bool = False
    takes_temperature: bool = True
    reasons: bool = False
    """Whether it reasons without being asked to."""
    shutdown: date | None = None


@cache
def look_up(provider: str | None, model: str) -> ModelFacts:
    """The facts of a provider's model. With no provider, the model is found by its name alone."""
    maker, _, name = model.partition("/")
    if provider == "openrouter" and maker in _CLOSED_MAKERS:
        return look_up("gemini" if maker == "google" else maker, name.partition(":")[0])
    entry = _entry(provider, model)
    # Claude's older models can reason, but only do so on request.
    unasked = entry.get("litellm_provider") != "anthropic" or any(
        map(entry.get, ("thinking_on_by_default", "thinking_always_on"))
    )
    unasked = unasked and entry.get("default_reasoning_effort") != "none"
    # Another server may go on serving a model that its maker has shut down.
    shutdown = provider and entry.get("deprecation_date")
    return ModelFacts(
        takes_images=bool(entry.get("supports_vision")),
        takes_temperature=entry.get("supports_sampling_params") is not False,
        reasons=bool(entry.get("supports_reasoning")) and unasked,
        shutdown=date.fromisoformat(shutdown) if shutdown else None,
    )


def _entry(provider: str | None, model: str) -> dict[str, Any]:
    """Decode one entry. Importing litellm takes seconds, and even parsing all 5 MB is slow."""
    package = PathFinder.find_spec("litellm")
    if not (package and package.origin and model):
        return {}
    table = Path(package.origin).with_name(_FILE).read_text(encoding="utf-8")
    for key in (f"{provider}/{model}", model):
        for found in re.finditer(re.escape(json.dumps(key)) + r"\s*:\s*(?=\{)", table):
            entry: dict[str, Any] = json.JSONDecoder().raw_decode(table, found.end())[0]
            if "litellm_provider" in entry and provider in (None, entry["litellm_provider"]):
                return entry
    return {}
