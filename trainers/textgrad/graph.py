"""Using the textgrad package with coachbox's client, and without its side effects."""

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

from coachbox.llm import LLMClient, PromptTooLongError, Request


@contextmanager
def _litellm_deferred() -> Iterator[None]:
    """Keep textgrad from importing litellm, which is slow, fetches prices and reads `.env`."""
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


@_litellm_deferred()
def _import_quietly() -> Any:
    """Import textgrad with its log off, since it would write whole prompts under `./logs`."""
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
    """A model's reply can't be used. The message says why, in a few words."""


def problem_of(error: Exception) -> str:
    """In a few words, why a call was of no use."""
    return "the prompt was too long" if isinstance(error, PromptTooLongError) else str(error)


class _WholeVariable(tg.Variable):  # type: ignore[misc, name-defined]
    def get_short_value(self, n_words_offset: int = 10) -> str:
        """Return the whole text. textgrad would show only its first and last ten words."""
        return str(self.value)


class ClientEngine:
    """A textgrad engine that sends each prompt with the settings of a template request."""

    def __init__(self, client: LLMClient, template: Request) -> None:
        self.model_string = client.config.model_string
        self._client = client
        self._template = template

    def __call__(self, prompt: str, system_prompt: str | None = None, **_: object) -> str:
        reply = self._client.complete(replace(self._template, prompt=prompt, system=system_prompt))
        if reply.problem:
            raise UnusableReplyError(f"the reply was {reply.problem}")
        return reply.text


class RewritingEngine(ClientEngine):
    """Returns only the last text that a reply has between the tags.

    textgrad would take the first, even if it is in the model's thinking, cut short or empty.
    """

    def __init__(self, client: LLMClient, template: Request, reminder: str) -> None:
        """`reminder` is sent once, after a reply that has no such text."""
        super().__init__(client, template)
        self._reminder = reminder

    def __call__(self, prompt: str, system_prompt: str | None = None, **_: object) -> str:
        reply = super().__call__(prompt, system_prompt)
        try:
            return _last_tagged(reply)
        except UnusableReplyError:
            again = ClientEngine(self._client, replace(self._template, turns=((prompt, reply),)))
            return _last_tagged(again(self._reminder, system_prompt))


def _last_tagged(reply: str) -> str:
    text, closed, _rest = reply.rpartition(START_TAG)[2].partition(END_TAG)
    if not (START_TAG in reply and closed):
        raise UnusableReplyError("the reply had no policy between its tags")
    if _PLACEHOLDER.fullmatch(text):
        raise UnusableReplyError("the reply's policy was empty")
    return f"{START_TAG}{text}{END_TAG}"


def variable(text: str, role: str) -> Variable:
    """Make a text into a variable that takes gradients."""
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
    """Summarise several gradients into one, as textgrad's mean does."""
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
