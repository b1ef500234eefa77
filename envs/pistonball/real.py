"""PettingZoo's own Pistonball, behind the host-environment interface."""

import os
from typing import Any

import numpy as np
import pettingzoo
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.builtin import Pistonball
from coachbox.envs.adapters.drawing import frame_of
from coachbox.envs.core.host_env import HostEnv, HostStep
from coachbox.envs.core.spec import EnvSpec, box_of, checked_actions
from coachbox.envs.pistonball import world
from coachbox.envs.pistonball.scene import describe
from coachbox.envs.pistonball.world import World
from coachbox.runlog.records.scene import Scene

# Where the origin of `World` lies on PettingZoo's screen, whose y points down.
_LEFT_WALL = 40
_LOWEST_PISTON = 491
_LOWEST_BALL = 446


class RealPistonball(HostEnv):
    """PettingZoo's Pistonball. It uses the turn-based API, as the parallel one crops images.

    That would cost an image for each piston at every step, even where none is observed.
    """

    backend = "pettingzoo"

    def __init__(self, config: Pistonball) -> None:
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        self._pixels = config.observation == "pixels"
        self._game = pettingzoo.make(
            "aec",
            "butterfly/pistonball-v6",
            n_pistons=config.num_pistons,
            max_cycles=config.max_cycles,
            continuous=config.action_mode == "continuous",
            # Without a render mode nothing is ever drawn, and pixel observations never change.
            render_mode="rgb_array" if self._pixels else None,
        ).unwrapped
        fields = () if self._pixels else world.fields(config.num_pistons)
        seen = box_of(fields) if fields else self._game.observation_space("piston_0")
        self.spec = EnvSpec(
            num_agents=config.num_pistons,
            observation_space=seen,
            action_space=world.action_space(config),
            fields=fields,
            briefing=world.briefing(config) if fields else None,
            has_goal=True,
            action_names=("down", "stay", "up") if config.action_mode == "discrete" else (),
        )
        self._heights = self._heights_before = np.zeros(config.num_pistons)

    def reset(self, seed: int) -> NDArray[Any]:
        self._game.reset(seed=seed)
        self._heights = self._heights_before = self._read_heights()
        return self._observe()

    def step(self, actions: NDArray[Any]) -> HostStep:
        game = self._game
        for action in checked_actions(actions, self.spec):
            game.step(action)
        self._heights_before, self._heights = self._heights, self._read_heights()
        reward = float(game.rewards["piston_0"])
        return HostStep(self._observe(), reward, game.terminate, game.truncate, game.terminate)

    def world(self) -> World[Any]:
        """The state of the ball and the pistons."""
        ball = self._game.ball
        return World(
            x=ball.position.x - _LEFT_WALL,
            y=_LOWEST_BALL - ball.position.y,
            vx=ball.velocity.x,
            vy=-ball.velocity.y,
            spin=ball.angular_velocity,
            heights=self._heights,
        )

    def overview(self) -> dict[str, float]:
        now, cycle = self.world(), self.spec.num_agents * world.DT
        return {"ball_x": now.x, "ball_height": now.y, "ball_vx": now.vx * cycle}

    def scene(self) -> Scene:
        return describe(self.world(), -self._game.ball.angle, self._heights > self._heights_before)

    def render(self) -> NDArray[np.uint8] | None:
        return frame_of(self._game)

    def close(self) -> None:
        # PettingZoo's own `close` would quit pygame for the whole process. The physics is dropped
        # here because pymunk prints errors when it is freed during interpreter shutdown.
        del self._game

    def _read_heights(self) -> NDArray[np.float64]:
        return np.array([_LOWEST_PISTON - piston.position.y for piston in self._game.pistonList])

    def _observe(self) -> NDArray[Any]:
        if self._pixels:
            return np.stack([self._game.observe(agent) for agent in self._game.possible_agents])
        observations: NDArray[np.float32] = world.observe(self.world())
        return observations
