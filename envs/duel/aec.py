"""The duel as a PettingZoo turn-based environment."""

from random import Random
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv
from pettingzoo.utils import OrderEnforcingWrapper

from coachbox.configs.schemas.envs.duel import Duel
from coachbox.envs.duel.host import DuelHost
from coachbox.envs.duel.rules.engine import Engine
from coachbox.envs.duel.rules.options import Option, label

MORE_OPTIONS = "More options"


class DuelEnv(AECEnv):  # type: ignore[misc]
    """`player_0` has the first turn. A player may move many times in a row.

    The info of the player to move has `options`, where `options[i]` is what action `i` does, and
    their `labels`. None among the options is the way to the next page.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "duel_v0",
        "render_modes": ["ansi"],
        "is_parallelizable": False,
    }

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        """`settings` are those of `Duel`."""
        super().__init__()
        self.render_mode = render_mode
        self.possible_agents = ["player_0", "player_1"]
        config = Duel(**settings)
        self._host = DuelHost(config)
        self._seeds = Random()
        mask = Box(0, 1, (config.max_options,), np.int8)
        seen = self._host.spec.observation_space
        self.observation_spaces = {
            name: Dict(observation=seen, action_mask=mask) for name in self.possible_agents
        }
        self.action_spaces = {name: Discrete(config.max_options) for name in self.possible_agents}

    @property
    def engine(self) -> Engine:
        """The rules engine, with the hidden cards too."""
        return self._host.engine

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._seeds = Random(int(seed))
        self._seen = self._host.reset(self._seeds.getrandbits(63) if seed is None else seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._select_agent()

    def step(self, action: int | None) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        step = self._host.step(np.array([action]))
        assert step.rewards is not None
        self._seen = step.observations
        shaped = self._host.shaped_rewards()
        rewards = step.rewards if shaped is None else shaped
        self.rewards = dict(zip(self.agents, rewards.tolist(), strict=True))
        self.terminations = dict.fromkeys(self.agents, step.terminated)
        self.truncations = dict.fromkeys(self.agents, step.truncated)
        self._accumulate_rewards()
        self._select_agent()

    def observe(self, agent: str) -> dict[str, Any]:
        host, seat = self._host, self.possible_agents.index(agent)
        to_move = seat == host.seat()
        seen = self._seen if to_move else host.observe(seat)
        legal = host.legal_actions()[0] & (to_move and not host.ending())
        return {
            "observation": {key: array[0] for key, array in seen.items()},
            "action_mask": legal.astype(np.int8),
        }

    def render(self) -> str | None:
        """The whole history as text, with nothing hidden."""
        if self.render_mode != "ansi":
            return None
        history = self.engine.table.history
        return "\n".join(f"player_{one.player} {one.words(None)}" for one in history)

    def close(self) -> None:
        pass

    def _select_agent(self) -> None:
        host = self._host
        self.agent_selection: str = self.possible_agents[host.seat()]
        ending = host.ending()
        self.infos: dict[str, dict[str, Any]] = {
            name: {"ending": ending.reason} if ending else {} for name in self.agents
        }
        if not ending:
            page: list[Option | None] = list(host.page)
            labels = [label(one, host.seat()) if one else MORE_OPTIONS for one in page]
            self.infos[self.agent_selection] = {"options": page, "labels": labels}


def env(render_mode: str | None = None, **settings: Any) -> Any:
    """The environment, wrapped as PettingZoo's own are."""
    return OrderEnforcingWrapper(DuelEnv(render_mode, **settings))
