"""The ways in which an attempt fails, and which of them waiting can cure."""

import json
import math
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from coachbox.configs.providers import preset_at, provider_at
from coachbox.configs.schemas.llm import LLMConfig

_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credit|fund)|credit balance|billing_hard_limit|spend\w* limit"
)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|maximum context|prompt is too long|too many (input )?tokens"
    r"|input token count|reduce the length|maximum model length"
)
_FILTERED = re.compile("content_filter|content_policy|invalid_prompt|moderation|was flagged")
_GARBLED = re.compile("failed to parse input at pos|(json_validate|tool_use|output_parse)_failed")
_RAN_OUT = re.compile(r"output limit was reached|(higher|larger|increase( the)?) .?max_\w*tokens")
_NO_MODEL = re.compile(
    r"model_(not_found|not_available|decommissioned|deprecated)|model not exist|not a valid model"
)
_OVER_ALLOWANCE = re.compile(r"request too large.*tokens per min")
_WAIT = re.compile(r'(?:"retrydelay": *"|(?:retry|try again) in )(\d+(?:\.\d+)?)s')
_QUOTES = ("failed_generation", "flagged_input", "input")
"""Fields of an error that quote the prompt or the model, whose words may look like any error."""
_BAD_KEY = re.compile(r"api[_ ]key not valid|(invalid|incorrect|valid)[_ ]api[_ ]key")


class FailureKind(Enum):
    UNREACHABLE = auto()
    BUSY = auto()
    """Overloaded, limiting our rate, or failing for the moment."""
    LOST = auto()
    """The request went out, and no reply came back. It may have been billed."""
    UNFINISHED = auto()
    """The server has failed while its model wrote."""
    KEY = auto()
    CREDIT = auto()
    NOT_FOUND = auto()
    TOO_LONG = auto()
    RAN_OUT = auto()
    """The model has used up `max_tokens`, and its server calls that an error."""
    TOO_BIG = auto()
    """The reply is more than we read."""
    FILTERED = auto()
    """It objects to what this one prompt says."""
    GARBLED = auto()
    """The model has written something that its own server can't parse."""
    REFUSED = auto()
    """Something in the request is not to the server's liking."""
    EXITED = auto()
    """The server that we started is gone."""
    CLOSED = auto()
    """We hung up. It may have been billed."""


_PASSING = {FailureKind.UNREACHABLE, FailureKind.BUSY, FailureKind.LOST, FailureKind.UNFINISHED}


@dataclass(frozen=True)
class CallFailure:
    """Why an attempt brought no reply. Its texts hold no secret."""

    kind: FailureKind
    what: str
    """Completes a sentence about the server."""
    said: str = ""
    """The server's whole error, in lower case."""
    retry_after: float | None = None
    status: int | None = None
    advice: str | None = None
    """What to do, where the kind does not say enough."""
    is_stray: bool = False
    """Whether the reply came from no chat server: the URL is wrong, or a proxy answered."""

    @property
    def may_pass(self) -> bool:
        """Whether to wait and try again."""
        return self.is_stray or self.kind in _PASSING

    @property
    def may_be_billed(self) -> bool:
        return self.kind in (
            *(FailureKind.LOST, FailureKind.CLOSED, FailureKind.UNFINISHED),
            *(FailureKind.GARBLED, FailureKind.RAN_OUT, FailureKind.TOO_BIG),
        )

    @property
    def is_over_allowance(self) -> bool:
        """Whether the call alone is more than the account's tokens for a minute."""
        return bool(_OVER_ALLOWANCE.search(self.said))

    def explain(self, model: LLMConfig) -> str:
        """What happened, and on a second line what to do."""
        server = "llama-server" if model.local_source else model.address
        what = self.what.rstrip(".")
        return f"{model.name}: {server} {what}.\n{self.advice_for(model)}".strip()

    def advice_for(self, model: LLMConfig) -> str:
        """What to do about it."""
        if self.advice:
            return self.advice
        is_cloud = provider_at(model.address) is not None
        match self.kind:
            case FailureKind.UNREACHABLE if is_cloud:
                return "Check the network and HTTPS_PROXY. Many cluster nodes have no internet."
            case FailureKind.UNREACHABLE:
                return "Check that the server is running, and that --base-url is right."
            case FailureKind.BUSY | FailureKind.UNFINISHED:
                return "Resume later, or with fewer calls at once: --set max_concurrency=1."
            case FailureKind.LOST:
                return "If the model is only slow, raise llm_config.timeout."
            case FailureKind.KEY if model.api_key:
                return "Check the api_key in the config."
            case FailureKind.KEY if model.api_key_env_var:
                return f"Check the key in {model.api_key_env_var}."
            case FailureKind.KEY:
                return (
                    "Name the variable that holds its key: --set llm_config.api_key_env_var=NAME. "
                    "A run does not store a key that was given in its config or URL."
                )
            case FailureKind.CREDIT:
                return "Add credit to the account or choose another --model, and then resume."
            case FailureKind.NOT_FOUND if is_cloud:
                return f"The model is misspelt or shut down. {how_to_switch(model)}"
            case FailureKind.NOT_FOUND | FailureKind.TOO_BIG:
                return (
                    "Check --model, and --base-url, which usually ends in /v1. `coachbox resume` "
                    "takes both."
                )
            case FailureKind.TOO_LONG if self.is_over_allowance:
                return "Raise the account's limit on tokens a minute, or choose another --model."
            case FailureKind.TOO_LONG if model.local_source:
                return "Raise llm_config.context_size, or choose a model with a longer context."
            case FailureKind.TOO_LONG if is_cloud:
                return "Choose a model with a longer context."
            case FailureKind.TOO_LONG:
                return (
                    "Give the server a longer context. Ollama's is often only 4k: start it with "
                    "OLLAMA_CONTEXT_LENGTH=32768."
                )
            case FailureKind.EXITED:
                return "Check that --model names a GGUF model, and that it fits in memory."
            case FailureKind.REFUSED:
                return "Check the model's settings, or choose another --model."
        return ""


GIVEN_UP = CallFailure(FailureKind.CLOSED, "had not answered when the call was given up")


def how_to_switch(model: LLMConfig, key: str | None = None) -> str:
    """The way to go on with another model of the same provider. `key` is a role's own setting."""
    other = preset_at(model.address)
    other = "NAME" if other is None or other in (model.name, model.model_string) else other
    flag = f"--set {key}={other}" if key else f"--model {other}"
    way = f"Go on with another by adding {flag} to the command, as in `coachbox resume RUN {flag}`."
    roles = "A role's own model is changed by its key, such as textgrad_llm_config, with --set."
    return way if key else f"{way} {roles}"


def failure_of(status: int, text: str, headers: Mapping[str, str]) -> CallFailure:
    """Classify an HTTP error. Servers agree on neither its status nor its shape."""
    with suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(text, object_hook=_without_quotes), ensure_ascii=False)
    said = text.lower()
    wait = _retry_after(headers, said)
    message = " ".join("".join(c if c.isprintable() else " " for c in _message(text)).split())
    what = f"answered {status}: {message[:300]}" if message else f"answered {status}"
    return CallFailure(_kind_of(status, said, wait), what, said, wait, status)


def _kind_of(status: int, said: str, wait: float | None) -> FailureKind:
    if status in (400, 500) and _GARBLED.search(said):
        return FailureKind.GARBLED  # First, since llama.cpp quotes the model in the message itself.
    if status == 402 and wait is not None:  # OpenRouter's calls in flight hold the credit.
        return FailureKind.BUSY
    if status == 402 or _NO_CREDIT.search(said):
        return FailureKind.CREDIT
    if status in (400, 403) and _FILTERED.search(said):
        return FailureKind.FILTERED
    if status < 500 and _NO_MODEL.search(said):
        return FailureKind.NOT_FOUND
    if status in (401, 403) or _BAD_KEY.search(said):
        return FailureKind.KEY
    if status == 413 or (_OVER_ALLOWANCE if status == 429 else _TOO_LONG).search(said):
        return FailureKind.TOO_LONG
    if status == 400 and _RAN_OUT.search(said):
        return FailureKind.RAN_OUT
    if status in (404, 405, 410) or status < 400:
        return FailureKind.NOT_FOUND
    if status in (504, 524):  # A gateway gave up, and the model behind it may not have.
        return FailureKind.LOST
    if status in (408, 409, 425, 429, 498) or (status >= 500 and status != 501):
        return FailureKind.BUSY
    return FailureKind.REFUSED


def _without_quotes(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in _QUOTES}


def _message(text: str) -> str:
    try:
        found: Any = json.loads(text)
    except (ValueError, RecursionError):
        return "" if text.lstrip().startswith("<") else text
    while isinstance(found, dict | list) and found:
        if isinstance(found, list):
            found = found[0]
        else:
            found = next(filter(None, map(found.get, ("error", "message", "detail", "msg"))), text)
    return str(found or "")


def _retry_after(headers: Mapping[str, str], said: str) -> float | None:
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
        lambda: max(map(float, _WAIT.findall(said))),
    )
    for read in readings:
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := read()):
                return max(0.0, seconds)
    return None
