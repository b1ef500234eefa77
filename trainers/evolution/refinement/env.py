"""Refining one prompt as a reinforcement-learning environment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from coachbox.trainers.evolution.refinement.prompt import Prompt, PromptHistory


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
