"""One prompt, refined step by step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Prompt:
    """A text with its version and whatever is known about it."""

    text: str
    version: int = 0
    metadata: dict[str, Any] = field(default_factory=dict)

    def with_refinement(self, new_text: str, **metadata: Any) -> "Prompt":
        """The next version, which keeps this one's metadata."""
        return Prompt(new_text, self.version + 1, self.metadata | metadata)

    def __str__(self) -> str:
        return self.text


class PromptHistory(list[Prompt]):
    """Every version of a prompt, oldest first."""

    @property
    def current(self) -> Prompt:
        return self[-1]


@dataclass(frozen=True)
class RefinementLoop:
    """Applies `refine_fn` to its own result, `max_steps` times."""

    refine_fn: Callable[[Prompt], Prompt]
    max_steps: int = 10

    def run(self, initial: Prompt) -> PromptHistory:
        history = PromptHistory([initial])
        for _ in range(self.max_steps):
            history.append(self.refine_fn(history.current))
        return history
