"""The interface of an environment that can be compiled together with its trainer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.spaces import Discrete
from jax import Array
from numpy.typing import NDArray

from coachbox.envs.core.spec import EnvSpec, Observations, Sight
from coachbox.runlog.records.scene import Scene

State = TypeVar("State")


class Outcome(NamedTuple):
    """The result of one step, in which every agent acts."""

    reward: Array  # a scalar, or [player] if `spec.reward_count` is above 1
    terminated: Array
    truncated: Array
    success: Array
    """Whether this step reached the environment's goal."""
    info: Mapping[str, Array] | None = None
    """Scalars to chart, as means over the steps. A step that has no value for one gives NaN."""


class JaxEnv(ABC, Generic[State]):
    """Pure functions over the immutable state of one episode; `jax.vmap` makes a batch.

    Keys are typed keys of any implementation. A state holds no key, so that it can be saved.
    """

    spec: EnvSpec
    backend: str = "jax"
    frames_per_second: float = 8.0
    slow_reset: bool = False
    """If set, training draws a batch of starts once in a rollout, and not at every step."""

    @abstractmethod
    def reset(self, key: Array) -> State:
        """Draw the start of an episode."""

    @abstractmethod
    def step(self, state: State, actions: Array, key: Array) -> tuple[State, Outcome]:
        """Take one action for each agent. An episode that ends is not restarted."""

    @abstractmethod
    def observe(self, state: State) -> Observations:
        """Each agent's view, as [agent, ...]. In a game, that of the seat to move."""

    def global_state(self, state: State) -> Array | None:
        """The whole world as a vector, for a central critic, if `spec.state_space` is given."""
        return None

    def legal_actions(self, state: State) -> Array | None:
        """What each agent may do, as booleans of [agent, action], if `spec.masked`."""
        return None

    def seat(self, state: State) -> Array | None:
        """The player who moves next, if `spec.seats` is above 1."""
        return None

    def seats_out(self, state: State) -> Array | None:
        """Which players are out of a game that goes on, as [seat], if that can happen."""
        return None

    def sight(self, state: State) -> Sight:
        """All that a network is shown of a state."""
        return Sight(
            self.observe(state),
            masks=self.legal_actions(state),
            seat=self.seat(state),
            state=self.global_state(state),
            seats_out=self.seats_out(state),
        )

    def action_scores(self, state: State) -> Array | None:
        """A heuristic for `greedy`, as [agent, action]. By default it goes by the next reward."""
        return None

    def scripted_actions(self, state: State) -> Array | None:
        """What the environment's own scripted player would do, for `rule`."""
        return None

    def scene(self, state: State) -> Scene | None:
        """Describe a state of NumPy arrays in drawing primitives. It is never compiled."""
        return None

    def render(self, state: State) -> NDArray[np.uint8] | None:
        """Picture a state of NumPy arrays as [height, width, RGB], where there is no `scene`."""
        return None

    def overview(self, state: State) -> dict[str, float]:
        """A few named numbers to show beside the scene, from a state of NumPy arrays."""
        return {}


def batched(method: Callable[..., Any]) -> Callable[..., Any]:
    """An environment's method under `vmap`, in full precision.

    A GPU would multiply matrices with ten bits, and so train on other physics than is scored.
    """

    def call(*arguments: Any) -> Any:
        with jax.default_matmul_precision("highest"):
            return jax.vmap(method)(*arguments)

    return call


def restart_if_done(env: JaxEnv[State], state: State, outcome: Outcome, key: Array) -> State:
    """A fresh start if the outcome ended the episode, and otherwise `state`."""
    return replaced_if_done(state, outcome, env.reset(key))


def replaced_if_done(state: State, outcome: Outcome, start: State) -> State:
    """`start` if the outcome ended the episode, and otherwise `state`."""
    done = outcome.terminated | outcome.truncated
    chosen: State = jax.tree.map(lambda new, old: jnp.where(done, new, old), start, state)
    return chosen


def greedy_scores(env: JaxEnv[Any], state: Any, key: Array) -> Array | None:
    """The environment's `action_scores`, or else each action's next reward, as [agent, action]."""
    space, scores = env.spec.action_space, env.action_scores(state)
    if scores is None and isinstance(space, Discrete) and env.spec.num_agents == 1:
        _, outcomes = jax.vmap(env.step, (None, 0, None))(state, jnp.arange(space.n)[:, None], key)
        seat = env.seat(state)
        scores = outcomes.reward.reshape(int(space.n), -1)[None, :, 0 if seat is None else seat]
    legal = env.legal_actions(state)
    return scores if scores is None or legal is None else jnp.where(legal, scores, -jnp.inf)
