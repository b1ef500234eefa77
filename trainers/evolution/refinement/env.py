"""Refining one prompt as a reinforcement-learning environment."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from coachbox.trainers.evolution.refinement.prompt import Prompt, PromptHistory


class Policy(Protocol):
    """Chooses the next refinement."""

    def select_action(self, observation: Prompt) -> Any: ...


class RefinementStep(NamedTuple):
    """What came of one action."""

    observation: Prompt
    reward: float
    done: bool
    info: dict[str, Any]


class PromptRefinementEnv:
    """The state is a prompt, and an action is whatever `refine_fn` takes."""

    def __init__(
        self,
        initial_prompt: Prompt,
        refine_fn: Callable[[Prompt, Any], Prompt],
        reward_fn: Callable[[Prompt, Mapping[str, Any]], float],
        max_steps: int = 10,
    ) -> None:
        self.initial_prompt = initial_prompt
        self.refine_fn = refine_fn
        self.reward_fn = reward_fn
        self.max_steps = max_steps
        self.history = PromptHistory([initial_prompt])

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
        """One whole episode, for a `reward_fn` that needs no `info`."""
        self.reset()
        return [
            self.step(policy.select_action(self.history.current)) for _ in range(self.max_steps)
        ]
