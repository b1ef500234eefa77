"""Gymnasium's own CartPole, behind the host-environment interface. It does not load JAX."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from coachbox.configs.schemas.envs.builtin import CartPole
from coachbox.envs.core.host_env import HostEnv, HostStep
from coachbox.envs.core.picture import paint
from coachbox.envs.core.spec import Briefing, EnvSpec, ObservationField, box_of
from coachbox.runlog.records.scene import Circle, Rectangle, Scene, Shape

MAX_X = 2.4
MAX_ANGLE = math.radians(12)
FIELDS = tuple(
    ObservationField(name, description, -bound, bound, label=label, unit=unit)
    for name, description, bound, label, unit in (
        ("x", "The cart's place, in m right of centre.", 2 * MAX_X, "the cart's position", "m"),
        ("velocity", "The cart's speed, in m/s right.", math.inf, "the cart's velocity", "m/s"),
        ("angle", "The pole's lean, in radians right.", 2 * MAX_ANGLE, "the pole's angle", "rad"),
        (
            "angular_velocity",
            "How fast the pole turns, in radians a second right.",
            math.inf,
            "the pole's angular velocity",
            "rad/s",
        ),
    )
)
FRAMES_PER_SECOND = 25.0


class RealCartPole(HostEnv):
    """CartPole-v1, from which the scores of the JAX one come."""

    backend = "gymnasium"
    frames_per_second = FRAMES_PER_SECOND

    def __init__(self, config: CartPole) -> None:
        self.spec = cartpole_spec(config)
        self._game = gymnasium.make(
            "CartPole-v1", max_episode_steps=config.max_steps, disable_env_checker=True
        )
        self._motion: NDArray[np.float32] = np.zeros(len(FIELDS), np.float32)

    def reset(self, seed: int) -> NDArray[np.float32]:
        self._motion, _ = self._game.reset(seed=int(seed))
        return np.array([self._motion])

    def step(self, actions: NDArray[Any]) -> HostStep:
        pushes = np.ravel(actions).tolist()
        if pushes not in ([0], [1]):
            raise ValueError(f"expected one action, 0 or 1, not {pushes}")
        self._motion, reward, fell, timed_out, _ = self._game.step(int(pushes[0]))
        observations = np.array([self._motion])
        return HostStep(observations, float(reward), fell, timed_out, timed_out and not fell)

    def overview(self) -> dict[str, float]:
        return cartpole_overview(self._motion)

    def scene(self) -> Scene:
        return cartpole_scene(self._motion)

    def render(self) -> NDArray[np.uint8]:
        return paint(self.scene())

    def close(self) -> None:
        self._game.close()


def cartpole_spec(config: CartPole) -> EnvSpec:
    """The spec that both CartPoles share. The spaces are Gymnasium's."""
    return EnvSpec(
        num_agents=1,
        observation_space=box_of(FIELDS),
        action_space=Discrete(2),
        fields=FIELDS,
        briefing=_briefing(config),
        has_goal=True,
        action_names=("left", "right"),
    )


def _briefing(config: CartPole) -> Briefing:
    """The world and the goal, with no hint of how to win."""
    return Briefing(
        world=(
            "A cart of 1 kg runs on a level track without friction. A pole of 0.1 kg, 1 m long, "
            "stands on it on a free hinge, and tips under gravity. In each step of 0.02 s the cart "
            "is pushed left or right with 10 N; it can't be left alone. Every field starts within "
            f"0.05 of 0. The episode is lost once the pole leans more than {MAX_ANGLE:.3f} radians "
            f"or the cart is more than {MAX_X} m from the centre, either way. The goal is to last "
            f"{config.max_steps} steps. The return is the number of steps."
        ),
        agent_names=("cart",),
        actions={"left": 0, "right": 1},
        idle="left",
        starting_policy="Keep the pole upright and the cart on the track.",
        resolution={"x": 0.8, "velocity": 0.5, "angle": 0.02, "angular_velocity": 0.2},
    )


def cartpole_overview(motion: NDArray[np.float32]) -> dict[str, float]:
    """The fields by name."""
    return {field.name: float(value) for field, value in zip(FIELDS, motion, strict=True)}


def cartpole_scene(motion: NDArray[np.float32]) -> Scene:
    """The cart on its track. Rectangles can't lean, so the pole is a string of beads."""
    width, beads = 2 * MAX_X + 0.8, 20
    x, angle = width / 2 + float(motion[0]), float(motion[2])
    shapes: list[Shape] = [
        Rectangle(x=0, y=0, width=width, height=0.1, colour="ground"),
        Rectangle(x=0, y=0, width=0.1, height=0.4, colour="ground"),
        Rectangle(x=width - 0.1, y=0, width=0.1, height=0.4, colour="ground"),
        Rectangle(x=round(x - 0.3, 3), y=0.1, width=0.6, height=0.3, colour="agent"),
    ]
    shapes += [
        Circle(
            x=round(x + math.sin(angle) * bead / beads, 3),
            y=round(0.4 + math.cos(angle) * bead / beads, 3),
            radius=0.05,
            colour="object",
        )
        for bead in range(beads + 1)
    ]
    return Scene(width=width, height=1.6, shapes=tuple(shapes))
