"""`doctor`'s checks of keys and endpoints. It asks a server only for its list of models."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from coachbox.cli.doctor.findings import Finding
from coachbox.configs.providers import OPENAI, PROVIDERS, provider_at
from coachbox.configs.schemas.llm import LLMConfig, choose_model
from coachbox.llm import ModelError
from coachbox.llm.api.failures import CallFailure, FailureKind
from coachbox.llm.local import llama
from coachbox.llm.readiness import obstacle_to, shutdown_notice
from coachbox.runlog.reading.formatting import counted

_NAMES_SHOWN = 6


def named_model(model: str | None, base_url: str | None) -> LLMConfig | None:
    """The model that `--model` and `--base-url` name. A URL alone means any model of its server."""
    if model is not None:
        return choose_model(model, base_url)
    if base_url is None:
        return None
    return choose_model({"name": "your server", "model_string": "", "base_url": base_url})


def keys() -> Iterator[Finding]:
    """Which providers have a key. No part of one is ever shown."""
    for model in (keyed := _models_with_keys()):
        if obstacle := obstacle_to(model):
            yield Finding("keys", "warning", *_message_and_advice(obstacle.message))
        else:
            yield Finding("keys", "ok", f"{model.api_key_env_var} is set.")
    if not keyed:
        advice = "PPO and the search need none. `coachbox models` names each model's variable."
        yield Finding("keys", "note", "No provider's key is set.", advice)
    if program := llama.find_program():
        yield Finding("keys", "ok", f"--model local needs no key, and will use {program}.")


def endpoints(named: LLMConfig | None, *, offline: bool) -> Iterator[Finding]:
    """Try the model that was named, or else each provider whose key is set."""
    models = [named] if named else [one for one in _models_with_keys() if not obstacle_to(one)]
    obstacle = named and obstacle_to(named)
    if named and not obstacle and (notice := shutdown_notice(named)):
        yield Finding("endpoints", "warning", *_message_and_advice(notice))
    if obstacle:
        yield Finding("endpoints", "problem", *_message_and_advice(obstacle.message))
    elif named and (named.is_mock or named.local_source):
        yield Finding("endpoints", "ok", f"{named.name} is ready, and needs no server of yours.")
    elif offline:
        yield Finding("endpoints", "note", "None was contacted, because of --offline.")
    elif models:
        with ThreadPoolExecutor(len(models)) as pool:
            yield from pool.map(lambda model: _ask(model, named=model is named), models)
    else:
        advice = "To try a server: coachbox doctor --model NAME --base-url URL"
        yield Finding("endpoints", "note", "None was contacted.", advice)


def _models_with_keys() -> list[LLMConfig]:
    return [
        LLMConfig(name=one.title, model_string="", base_url=None if one is OPENAI else one.url)
        for one in PROVIDERS.values()
        if one.key_variable and os.environ.get(one.key_variable, "").strip()
    ]


def _ask(model: LLMConfig, *, named: bool) -> Finding:
    from coachbox.llm.api.endpoint import Endpoint  # openai takes a second to import.

    url = model.base_url or OPENAI.url
    try:
        with closing(Endpoint(url, model.get_api_key(), model.timeout)) as endpoint:
            names = endpoint.models()
    except ModelError as error:
        return Finding("endpoints", "problem", *_message_and_advice(str(error)))
    where = f"{model.name}: {model.address}"
    if isinstance(names, CallFailure):
        return _failed(model, names, named=named)
    has = f"has {counted(len(names), 'model')}"
    # Google lists `models/NAME`, and Ollama `NAME:latest`.
    known = {*names, *(name.removeprefix("models/").removesuffix(":latest") for name in names)}
    if not names:
        return Finding("endpoints", "warning", f"{where} has no model.", "Load one into it.")
    if model.model_string and model.model_string not in known:
        some = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
        message = f"{where} answers, but does not list {model.model_string}."
        return Finding("endpoints", "warning", message, f"Check --model. It {has}: {some}")
    return Finding("endpoints", "ok", f"{where} answers, and {has}.")


def _failed(model: LLMConfig, failure: CallFailure, *, named: bool) -> Finding:
    message, advice = _message_and_advice(failure.explain(model))
    # Some providers refuse to list their models to a key that works for chat.
    provider = provider_at(model.address)
    is_reached = provider and failure.kind is not FailureKind.UNREACHABLE
    is_refused = failure.kind in (FailureKind.NOT_FOUND, FailureKind.REFUSED)
    if is_reached and (is_refused or provider is PROVIDERS["anthropic"]):
        advice = "It is reached. Only a call can prove the key."
        return Finding("endpoints", "note", message, advice)
    if failure.kind is FailureKind.BUSY:
        return Finding("endpoints", "warning", message, "Try again later.")
    # Unless the model was named, its key may have been set for some other program.
    return Finding("endpoints", "problem" if named else "warning", message, advice)


def _message_and_advice(text: str) -> tuple[str, str | None]:
    message, _, advice = text.partition("\n")
    return message, advice or None
