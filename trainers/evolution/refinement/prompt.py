"""One prompt, refined step by step."""

from collections.abc import Callable, Iterator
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


@dataclass
class PromptHistory:
    """Every version of a prompt, oldest first."""

    prompts: list[Prompt] = field(default_factory=list)

    @property
    def current(self) -> Prompt:
        return self.prompts[-1]

    def append(self, prompt: Prompt) -> None:
        self.prompts.append(prompt)

    def __len__(self) -> int:
        return len(self.prompts)

    def __iter__(self) -> Iterator[Prompt]:
        return iter(self.prompts)

    def __getitem__(self, place: int) -> Prompt:
        return self.prompts[place]


@dataclass(frozen=True)
class RefinementLoop:
    """Applies `refine_fn` to its own result, `max_steps` times or until `stop_fn` is content."""

    refine_fn: Callable[[Prompt], Prompt]
    max_steps: int = 10
    stop_fn: Callable[[PromptHistory], bool] | None = None

    def run(self, initial: Prompt) -> PromptHistory:
        history = PromptHistory([initial])
        while len(history) <= self.max_steps and not (self.stop_fn and self.stop_fn(history)):
            history.append(self.refine_fn(history.current))
        return history
