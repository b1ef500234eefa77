"""The textgrad package, on coachbox's client and without its traps."""

import logging
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

from coachbox.llm import LLMClient, Request


@contextmanager
def _litellm_put_off() -> Iterator[None]:
    """Importing litellm takes seconds, fetches prices and reads `.env`. We never call it."""
    if "litellm" in sys.modules:
        yield
        return

    def completion(*arguments: object, **keywords: object) -> object:
        return import_module("litellm").completion(*arguments, **keywords)

    sys.modules["litellm"] = stand_in = ModuleType("litellm")
    vars(stand_in)["completion"] = completion  # All that textgrad takes from it.
    try:
        yield
    finally:
        del sys.modules["litellm"]


@_litellm_put_off()
def _import_quietly() -> Any:
    """Left alone, it would log whole prompts under `./logs`."""
    if "textgrad" in sys.modules or "TEXTGRAD_LOG_DIR" in os.environ:
        return import_module("textgrad")  # Its logging is the user's own affair.
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TEXTGRAD_LOG_DIR"] = folder
        try:
            module = import_module("textgrad")
        finally:
            del os.environ["TEXTGRAD_LOG_DIR"]
        logger = logging.getLogger("textgrad")
        logger.disabled = True
        for handler in logger.handlers:
            handler.close()
    return module


tg = _import_quietly()
Variable = Any
START_TAG, END_TAG = "<IMPROVED_VARIABLE>", "</IMPROVED_VARIABLE>"
_PLACEHOLDER = re.compile(r"\W*((the )?improved variable|and)?\W*", re.IGNORECASE)


class UnusableReplyError(Exception):
    """Its message says in a few words what was wrong with a reply."""


class _WholeVariable(tg.Variable):  # type: ignore[misc, name-defined]
    def get_short_value(self, n_words_offset: int = 10) -> str:
        """textgrad would show the model only the first and last ten words."""
        return str(self.value)


class ClientEngine:
    """A textgrad engine whose calls are all like one request."""

    def __init__(self, client: LLMClient, like: Request) -> None:
        self.model_string = client.config.model_string
        self._client = client
        self._like = like

    def generate(self, prompt: str, system_prompt: str | None = None, **_: object) -> str:
        reply = self._client.complete(replace(self._like, prompt=prompt, system=system_prompt))
        if reply.problem:
            raise UnusableReplyError(f"the reply was {reply.problem}")
        return reply.text

    def __call__(self, prompt: str, system_prompt: str | None = None, **_: object) -> str:
        return self.generate(prompt, system_prompt)


class RewritingEngine(ClientEngine):
    """Passes on only a reply's last tagged text. textgrad would take the first, even if it is
    quoted in the model's thinking, cut short, empty, or the prompt's own placeholder."""

    def __init__(self, client: LLMClient, like: Request, reminder: str) -> None:
        """`reminder` is sent once, after a reply that has no such text."""
        super().__init__(client, like)
        self._reminder = reminder

    def generate(self, prompt: str, system_prompt: str | None = None, **_: object) -> str:
        reply = super().generate(prompt, system_prompt)
        try:
            return _last_tagged(reply)
        except UnusableReplyError:
            again = ClientEngine(self._client, replace(self._like, turns=((prompt, reply),)))
            return _last_tagged(again(self._reminder, system_prompt))


def _last_tagged(reply: str) -> str:
    text, closed, _rest = reply.rpartition(START_TAG)[2].partition(END_TAG)
    if not (START_TAG in reply and closed):
        raise UnusableReplyError("the reply had no policy between its tags")
    if _PLACEHOLDER.fullmatch(text):
        raise UnusableReplyError("the reply's policy was empty")
    return f"{START_TAG}{text}{END_TAG}"


def variable(text: str, role: str) -> Variable:
    """A text that takes gradients."""
    return _WholeVariable(text, requires_grad=True, role_description=role)


def criticise(
    text: str, role: str, instructions: str, forward: ClientEngine, backward: ClientEngine
) -> str:
    """Evaluate a text with a `TextLoss`, and return the evaluation with its gradient."""
    subject = variable(text, role)
    loss = tg.TextLoss(instructions, engine=forward)(subject)
    # `loss.backward` would refuse our engine if the user's program has set a global one.
    loss.grad_fn(backward_engine=backward)
    return f"{loss.value}\n\n{subject.get_gradient_text()}"


def reduce_gradients(gradients: Iterable[Variable], engine: ClientEngine) -> str:
    """textgrad's mean of several gradients, which is a summary."""
    prompts = import_module("textgrad.autograd.reduce_prompts")
    return engine(prompts.construct_reduce_prompt(gradients), prompts.REDUCE_MEAN_SYSTEM_PROMPT)


def descend(
    text: str, role: str, gradients: Sequence[str], instructions: str, engine: RewritingEngine
) -> str:
    """One step of Textual Gradient Descent on a copy of the text."""
    subject = variable(text, role)
    # A list in place of textgrad's set: the same gradients must make the same prompt, or a reply
    # would be bought again after a crash.
    subject.gradients = [variable(f"<FEEDBACK>{one}</FEEDBACK>", "feedback") for one in gradients]
    escaped = instructions.replace("{", "{{").replace("}", "}}")
    tg.TGD([subject], engine=engine, optimizer_system_prompt=escaped).step()
    return str(subject.value)
