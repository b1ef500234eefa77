"""Playing seeded episodes on the original environment, and playing them again."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from coachbox.configs import ConfigError, EnvConfig
from coachbox.envs import EnvError, EnvSpec, create_host_env
from coachbox.envs.core.host_env import HostEnv, HostStep
from coachbox.trainers.errors import StartError, explain
from coachbox.trainers.policies.builtin import RandomPolicy
from coachbox.trainers.policies.policy import Policy, PolicyFactory, Turn

DEFAULT_NUM_ENVS = 16
MAX_STEPS = 30_000
"""Ends an episode that nothing else would. Atari's own limit, a long one, is 27,000."""
_POLICY_STREAM = 1
"""Keeps a policy's random numbers apart from those that the environment draws from the seed."""

Result = Literal["win", "draw", "loss"]


@dataclass
class Episode:
    """One played episode. Its settings, seed and actions are enough to repeat it exactly."""

    env: EnvConfig
    backend: str
    seed: int
    actions: list[NDArray[Any]] = field(default_factory=list)  # each [agent, ...]
    total_return: float = 0.0
    """The team's, the mean of its agents' own, or in a game that of `seat`."""
    success: bool = False
    has_goal: bool = True
    """Whether `success` means anything. In a game it does not."""
    cut_off: bool = False
    """Whether our limit on steps ended it, and not the environment."""
    seat: int = 0
    """Where the first policy sat."""
    seat_returns: list[float] = field(default_factory=list)
    """Empty unless it is a game."""
    ending: str | None = None
    """Why it ended, where a game can end in several ways."""
    turns: int | None = None
    """The number of turns, where a turn may take many steps."""
    deal: int | None = None
    """In a game, the seed of the environment, which the games from the other seats share."""
    fault: str = ""
    """What went wrong, if the engine aborted it. It then has no result, and is never scored."""

    @property
    def env_seed(self) -> int:
        return self.seed if self.deal is None else self.deal

    @property
    def result(self) -> Result | None:
        """How a game went for the first policy: the seat with the highest return wins."""
        others = [total for seat, total in enumerate(self.seat_returns) if seat != self.seat]
        if self.fault or not others:
            return None
        if self.total_return == max(others):
            return "draw"
        return "win" if self.total_return > max(others) else "loss"


class LiveEpisode:
    """An episode in progress, which is stepped one move at a time and records itself."""

    def __init__(
        self,
        env: HostEnv,
        config: EnvConfig,
        seed: int,
        max_steps: int | None,
        deal: int | None = None,
    ) -> None:
        seats = env.spec.seats
        self.env = env
        self.over = self.terminated = False
        self.episode = Episode(
            config,
            env.backend,
            seed,
            has_goal=env.spec.has_goal and seats == 1,
            seat=seed % seats,
            seat_returns=[0.0] * seats if seats > 1 else [],
            deal=deal if seats > 1 else None,
        )
        self._max_steps = max_steps
        with blaming(self.episode):
            observations = env.reset(self.episode.env_seed)
            self.seat_to_move = env.seat()
        self._turns = [
            Turn(env, None, np.random.default_rng([_POLICY_STREAM, seed, seat]))
            for seat in range(seats)
        ]
        self.turn.observations = observations

    @property
    def turn(self) -> Turn:
        """The turn of the seat to move. Only that seat is given the latest observations."""
        return self._turns[self.seat_to_move]

    @property
    def first_policy_moves(self) -> bool:
        return self.seat_to_move == self.episode.seat

    def step(self, actions: ArrayLike) -> float:
        """Make the move of the seat to move, and return the first policy's reward."""
        episode, taken = self.episode, as_taken(actions, self.env.spec)
        with blaming(episode):
            step = self.env.step(taken.copy())
            reward = self._add_rewards(step)
            ended, self.terminated = bool(step.terminated or step.truncated), bool(step.terminated)
            if not ended:
                self.seat_to_move = self.env.seat()
            elif ending := self.env.ending():
                episode.ending, episode.turns, episode.fault = ending
        episode.actions.append(taken)
        episode.cut_off = not ended and len(episode.actions) == self._max_steps
        self.over = ended or episode.cut_off
        self.turn.observations = step.observations
        return reward

    def _add_rewards(self, step: HostStep) -> float:
        episode, reward = self.episode, float(step.reward)
        if episode.seat_returns:
            if step.rewards is None:
                raise ValueError("a game must give a reward for each seat")
            for seat, own in enumerate(step.rewards):
                episode.seat_returns[seat] += float(own)
            reward = float(step.rewards[episode.seat])
        if not math.isfinite(reward):
            raise ValueError(f"the reward is {reward}")
        episode.total_return += reward
        episode.success |= episode.has_goal and bool(step.success)
        return reward


def play_episodes(
    create_policy: PolicyFactory,
    config: EnvConfig,
    seeds: Sequence[int],
    *,
    opponent: PolicyFactory | None = None,
    num_envs: int = DEFAULT_NUM_ENVS,
    max_steps: int | None = MAX_STEPS,
    check: Callable[[], None] = lambda: None,
) -> Iterator[Episode]:
    """Play one episode for each seed, in order, `num_envs` at a time.

    In a game the policy has seat `seed % seats`, and the `opponent`, by default the random player,
    has all others. It plays each deal from every seat, so the luck of the deal cancels.
    `check` is called at every step, and may raise to give up.
    """
    with ExitStack() as opened:
        envs = [opened.enter_context(open_env(config)) for _ in seeds[:num_envs]]
        for start in range(0, len(seeds), num_envs):
            spec = envs[0].spec
            policies = {True: create_policy(spec)}
            if spec.seats > 1:
                policies[False] = (opponent or RandomPolicy)(spec)
            wave = [
                LiveEpisode(env, config, seed, max_steps, deal=seed - seed % spec.seats)
                for env, seed in zip(envs, seeds[start : start + num_envs], strict=False)
            ]
            _play_together(policies, wave, check)
            yield from (live.episode for live in wave)


def replay(episode: Episode) -> Generator[HostEnv, None, None]:
    """Play an episode again, yielding the environment at its start and after each step."""
    with open_env(episode.env) as env:
        env.reset(episode.env_seed)
        yield env
        for actions in episode.actions:
            env.step(as_taken(actions, env.spec))
            yield env


def as_taken(actions: ArrayLike, spec: EnvSpec) -> NDArray[Any]:
    """Fit actions to their space's shape, bounds and type, so that a record holds what was used."""
    if spec.in_text:
        return np.array(actions, str).reshape(spec.num_agents)
    space = spec.action_space
    shaped = np.asarray(actions).reshape(spec.num_agents, *(space.shape or ()))
    if isinstance(space, Box):
        shaped = np.minimum(np.maximum(shaped, space.low), space.high)  # Faster than `clip`.
    return shaped.astype(space.dtype)


def spec_of(config: EnvConfig) -> EnvSpec:
    """The spec of the original environment, which is opened to read it."""
    with open_env(config) as env:
        return env.spec


def open_env(config: EnvConfig) -> closing[HostEnv]:
    """Open the original environment, for a `with` block."""
    try:
        return closing(create_host_env(config))
    except ConfigError:
        raise
    except EnvError as error:
        raise StartError(str(error)) from error
    except Exception as error:
        raise StartError(f"{config.env_id} could not start: {explain(error)}") from error


@contextmanager
def blaming(episode: Episode) -> Iterator[None]:
    """Raise any error in the block as an `EnvError` that names the seed and the step."""
    try:
        yield
    except Exception as error:
        when = f"after {len(episode.actions):,} steps of the episode with seed {episode.seed}"
        if isinstance(error, EnvError):
            raise EnvError(f"{error} That was {when}.") from error
        raise EnvError(f"{episode.env.env_id} failed {when}: {explain(error)}") from error


def _play_together(
    policies: dict[bool, Policy], playing: Sequence[LiveEpisode], check: Callable[[], None]
) -> None:
    while playing := [live for live in playing if not live.over]:
        check()
        for is_first, policy in policies.items():
            due = [one for one in playing if not one.over and one.first_policy_moves == is_first]
            if due:
                for live, actions in zip(due, policy.act([one.turn for one in due]), strict=True):
                    live.step(actions)
