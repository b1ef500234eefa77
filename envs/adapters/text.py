"""Gymnasium and PettingZoo environments whose observations and actions are text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Text
from numpy.typing import NDArray

from coachbox.envs.adapters.wrappers import AdaptedEnv
from coachbox.envs.core.host_env import HostStep
from coachbox.envs.core.spec import Briefing, EnvSpec, Observations

_PLAIN_WORLD = "Nothing is told of this world but what it says in each episode."


def is_text(observation_space: object, action_space: object) -> bool:
    return isinstance(observation_space, Text) and isinstance(action_space, Text)


class TextEnv(AdaptedEnv):
    """Agents that share one return, the mean of theirs. Those who are to speak are `present`."""

    def __init__(self, env: Any, names: Sequence[Any]) -> None:
        self._env, self._names = env, list(names)
        self._speakers: Sequence[Any] = ()
        briefing = Briefing(_PLAIN_WORLD, tuple(map(str, names)), {"": 0}, idle="")
        spaces = Box(0, 1, (1,)), Discrete(1)
        self.spec = EnvSpec(len(names), *spaces, briefing=briefing, in_text=True)

    def present(self) -> NDArray[np.bool_]:
        return np.array([name in self._speakers for name in self._names])

    def attribute(self, name: str) -> Any:
        return getattr(self._env.unwrapped, name, None)

    def close(self) -> None:
        self._env.close()

    def _told(self, texts: Mapping[Any, Any]) -> Observations:
        """Address these agents."""
        self._speakers = [*texts]
        return np.array([str(texts.get(name) or "") for name in self._names])

    def _said(self, actions: NDArray[Any]) -> dict[Any, str]:
        return {name: str(actions[self._names.index(name)]) for name in self._speakers}

    def _outcome(
        self,
        texts: Mapping[Any, Any],
        rewards: Mapping[Any, Any],
        infos: Mapping[Any, Any],
        *,
        over: bool,
        cut: bool,
    ) -> HostStep:
        reward = sum(float(rewards.get(name, 0)) for name in self._names) / len(self._names)
        won = [self._succeeded(info) for info in infos.values() if isinstance(info, Mapping)]
        return HostStep(self._told(texts), reward, over and not cut, over and cut, any(won))


class GymnasiumText(TextEnv):
    backend = "gymnasium"

    def __init__(self, env: Any) -> None:
        super().__init__(env, ["agent"])

    def reset(self, seed: int) -> Observations:
        return self._told({"agent": self._env.reset(seed=int(seed))[0]})

    def step(self, actions: NDArray[Any]) -> HostStep:
        *results, terminated, truncated, info = self._env.step(str(actions[0]))
        own = ({"agent": one} for one in (*results, info))
        return self._outcome(*own, over=bool(terminated or truncated), cut=not terminated)


class ParallelText(TextEnv):
    backend = "pettingzoo"

    def __init__(self, env: Any) -> None:
        super().__init__(env, env.possible_agents)

    def reset(self, seed: int) -> Observations:
        seen, _ = self._env.reset(seed=int(seed))
        return self._told({name: seen[name] for name in self._env.agents})

    def step(self, actions: NDArray[Any]) -> HostStep:
        seen, rewards, ended, cut, infos = self._env.step(self._said(actions))
        going = [name for name in self._env.agents if not (ended.get(name) or cut.get(name))]
        texts = {name: seen[name] for name in going} or seen
        return self._outcome(texts, rewards, infos, over=not going, cut=any(cut.values()))


class TurnTakingText(TextEnv):
    backend = "pettingzoo"

    def __init__(self, env: Any) -> None:
        super().__init__(env, env.possible_agents)

    def reset(self, seed: int) -> Observations:
        self._env.reset(seed=int(seed))
        return self._told(self._next_speaker())

    def step(self, actions: NDArray[Any]) -> HostStep:
        env = self._env
        env.step(*self._said(actions).values())
        rewards, infos, cut = dict(env.rewards), dict(env.infos), any(env.truncations.values())
        going = {
            name for name in env.agents if not (env.terminations[name] or env.truncations[name])
        }
        while going and env.agent_selection not in going:
            env.step(None)
        texts = self._next_speaker() if going else {name: env.observe(name) for name in env.agents}
        return self._outcome(texts, rewards, infos, over=not going, cut=cut)

    def _next_speaker(self) -> dict[Any, Any]:
        return {self._env.agent_selection: self._env.observe(self._env.agent_selection)}
