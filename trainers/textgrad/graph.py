"""Using the textgrad package without its side effects."""

import logging
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from coachbox.llm import PromptTooLongError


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
Engine = Callable[..., str]
"""A model, as textgrad calls one: with a prompt and a `system_prompt`."""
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


def variable(text: str, role: str) -> Variable:
    """Make a text into a variable that takes gradients."""
    return _WholeVariable(text, requires_grad=True, role_description=role)


def criticise(text: str, role: str, instructions: str, forward: Engine, backward: Engine) -> str:
    """Evaluate a text with a `TextLoss`, and return the evaluation with its gradient."""
    subject = variable(text, role)
    loss = tg.TextLoss(instructions, engine=forward)(subject)
    # `loss.backward` would refuse our engine if the user's program has set a global one.
    loss.grad_fn(backward_engine=backward)
    return f"{loss.value}\n\n{subject.get_gradient_text()}"


def reduce_gradients(gradients: Iterable[Variable], engine: Engine) -> str:
    """Summarise several gradients into one, as textgrad's mean does."""
    prompts = import_module("textgrad.autograd.reduce_prompts")
    return engine(prompts.construct_reduce_prompt(gradients), prompts.REDUCE_MEAN_SYSTEM_PROMPT)


def descend(
    text: str, role: str, gradients: Sequence[str], instructions: str, reminder: str, engine: Engine
) -> str:
    """One step of Textual Gradient Descent on a copy of the text.

    `reminder` is sent once, after a reply that has no text between the tags.
    """

    def rewrite(prompt: str, system_prompt: str) -> str:
        reply = engine(prompt, system_prompt)
        try:
            return _last_tagged(reply)
        except UnusableReplyError:
            return _last_tagged(engine(reminder, system_prompt, turns=((prompt, reply),)))

    subject = variable(text, role)
    # A list in place of textgrad's set: the same gradients must make the same prompt, or a reply
    # would be bought again after a crash.
    subject.gradients = [variable(f"<FEEDBACK>{one}</FEEDBACK>", "feedback") for one in gradients]
    escaped = instructions.replace("{", "{{").replace("}", "}}")
    tg.TGD([subject], engine=rewrite, optimizer_system_prompt=escaped).step()
    return str(subject.value)


def _last_tagged(reply: str) -> str:
    """Keep the last tagged text. textgrad takes the first, even a draft, cut short or empty."""
    text, closed, _rest = reply.rpartition(START_TAG)[2].partition(END_TAG)
    if not (START_TAG in reply and closed):
        raise UnusableReplyError("the reply had no policy between its tags")
    if _PLACEHOLDER.fullmatch(text):
        raise UnusableReplyError("the reply's policy was empty")
    return f"{START_TAG}{text}{END_TAG}"
