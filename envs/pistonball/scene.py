"""Pistonball in drawing primitives."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coachbox.envs.pistonball.world import BALL_RADIUS, MAX_HEIGHT, PISTON_WIDTH, World
from coachbox.runlog.records.scene import Circle, Rectangle, Scene, Shape

_WALL = 10
_STUB = 12
"""How much of a fully lowered piston shows."""
_GAP = 4
_HEIGHT = _STUB + MAX_HEIGHT + 2 * BALL_RADIUS


def describe(world: World[Any], angle: float, rising: NDArray[np.bool_]) -> Scene:
    """The pistons, lit while they rise, and the ball between the goal wall and the other."""
    width = len(world.heights) * PISTON_WIDTH
    shapes: list[Shape] = [
        Rectangle(x=0, y=0, width=_WALL, height=_HEIGHT, colour="goal"),
        Rectangle(x=_WALL + width, y=0, width=_WALL, height=_HEIGHT, colour="ground"),
    ]
    shapes += [
        Rectangle(
            x=_WALL + index * PISTON_WIDTH + _GAP,
            y=0,
            width=PISTON_WIDTH - 2 * _GAP,
            height=round(_STUB + height, 1),
            colour="active" if rising[index] else "agent",
        )
        for index, height in enumerate(world.heights)
    ]
    shapes.append(
        Circle(
            x=round(_WALL + world.x, 1),
            y=round(_STUB + world.y + BALL_RADIUS, 1),
            radius=BALL_RADIUS,
            angle=round(angle, 2),
            colour="object",
        )
    )
    return Scene(width=width + 2 * _WALL, height=_HEIGHT, shapes=tuple(shapes), tile=PISTON_WIDTH)
