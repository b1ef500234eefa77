"""One prompt, refined step by step: in a plain loop, or as an environment with rewards."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol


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


class Policy(Protocol):
    """Chooses the next refinement."""

    def select_action(self, observation: Prompt) -> Any: ...


class RefinementStep(NamedTuple):
    """The result of one action."""

    observation: Prompt
    reward: float
    done: bool
    info: dict[str, Any]


@dataclass
class PromptRefinementEnv:
    """An environment whose state is a prompt, and whose actions are whatever `refine_fn` takes."""

    initial_prompt: Prompt
    refine_fn: Callable[[Prompt, Any], Prompt]
    reward_fn: Callable[[Prompt, Mapping[str, Any]], float]
    max_steps: int = 10

    def __post_init__(self) -> None:
        self.reset()

    @property
    def done(self) -> bool:
        return len(self.history) > self.max_steps

    def reset(self) -> Prompt:
        """Start an episode, and return its first observation."""
        self.history = PromptHistory([self.initial_prompt])
        return self.initial_prompt

    def step(self, action: Any, info: Mapping[str, Any] | None = None) -> RefinementStep:
        """Refine the prompt, and reward the result by `reward_fn(prompt, info)`."""
        if self.done:
            raise RuntimeError(f"the episode ended after {self.max_steps} steps; call reset()")
        prompt, info = self.refine_fn(self.history.current, action), dict(info or {})
        reward = self.reward_fn(prompt, info)
        self.history.append(prompt)
        return RefinementStep(prompt, reward, self.done, info)

    def play(self, policy: Policy) -> list[RefinementStep]:
        """Play a whole episode with a policy. `reward_fn` gets an empty `info`."""
        self.reset()
        return [
            self.step(policy.select_action(self.history.current)) for _ in range(self.max_steps)
        ]
