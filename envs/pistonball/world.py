"""Pistonball's dimensions, and what a piston sees. The original and the twin share both.

Lengths are in PettingZoo's pixels. x runs right from the left wall, and heights run up from the top
of a fully lowered piston, so a ball that rests on a piston has that piston's height.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from gymnasium.spaces import Box, Discrete

from coachbox.configs.schemas.envs.builtin import Pistonball
from coachbox.envs.core.spec import Briefing, EnvSpec, ObservationField, box_of

PISTON_WIDTH = 40
PISTON_STEP = 4
MAX_HEIGHT = 64
BALL_RADIUS = 40
SIGHT = 100
DT = 0.05
"""Seconds of physics that follow the move of each single piston."""
MAX_SPIN = 6 * math.pi
MAX_SPEED = 300
"""Pixels a second. Observations are cut off here; a rolling ball stays far below it."""
MAX_BALL_HEIGHT = 100

_LABELS = {
    "ball_visible": ("the ball's visibility", ""),
    "ball_dx": ("the ball's offset from me", "px"),
    "ball_height": ("the ball's height", "px"),
    "ball_vx": ("the ball's sideways velocity", "px/cycle"),
    "ball_vy": ("the ball's upward velocity", "px/cycle"),
    "ball_spin": ("the ball's spin", "rad/cycle"),
    "height": ("my height", "px"),
    "left_height": ("my left neighbour's height", "px"),
    "right_height": ("my right neighbour's height", "px"),
    "index": ("my place in the row", ""),
}


class World(NamedTuple):
    """Everything that moves, in NumPy or JAX arrays."""

    x: Any
    """The ball's centre."""
    y: Any
    """The ball's lowest point."""
    vx: Any
    vy: Any
    spin: Any
    """Radians a second, clockwise."""
    heights: Any  # [piston]


def spec(config: Pistonball) -> EnvSpec:
    """The spec with `observation: state`, to which the original and the twin each add their own."""
    seen = fields(config.num_pistons)
    return EnvSpec(
        num_agents=config.num_pistons,
        observation_space=box_of(seen),
        action_space=Discrete(3) if config.action_mode == "discrete" else Box(-1, 1, (1,)),
        fields=seen,
        briefing=briefing(config),
        has_goal=True,
    )


def fields(num_pistons: int) -> tuple[ObservationField, ...]:
    """What one piston sees. The ball's fields are all 0 while it is out of sight."""
    cycle = num_pistons * DT
    speed, spin = MAX_SPEED * cycle, MAX_SPIN * cycle
    field = ObservationField
    plain = (
        field(
            "ball_visible",
            f"1 if the ball is within {SIGHT} px sideways; else it and the other ball fields are 0",
            0,
            1,
            step=1,
        ),
        field("ball_dx", "px from my centre to the ball's; negative is left", -SIGHT, SIGHT),
        field(
            "ball_height", "of its underside; on a piston, that one's height", 0, MAX_BALL_HEIGHT
        ),
        field("ball_vx", "px per cycle at this instant; negative is leftward", -speed, speed),
        field("ball_vy", "px per cycle at this instant; negative is downward", -speed, speed),
        field("ball_spin", "radians per cycle; negative is anticlockwise", -spin, spin),
        field("height", "my height in px", 0, MAX_HEIGHT),
        field("left_height", "my left neighbour's height; mine at the wall", 0, MAX_HEIGHT),
        field("right_height", "my right neighbour's height; mine at the wall", 0, MAX_HEIGHT),
        field("index", "my place in the row; 0 is at the left wall", 0, num_pistons - 1, 1),
    )
    return tuple(replace(f, label=_LABELS[f.name][0], unit=_LABELS[f.name][1]) for f in plain)


def briefing(config: Pistonball) -> Briefing:
    """The world and the goal, with no hint of how to win."""
    count = config.num_pistons
    return Briefing(
        world=(
            f"{count} pistons stand side by side between two walls, piston_0 at the left. Each is "
            f"{PISTON_WIDTH} px wide, and its height runs from 0 to {MAX_HEIGHT} px. A ball of "
            f"radius {BALL_RADIUS} px drops onto them near the right wall, and rolls under "
            f"gravity. In each cycle every piston moves up or down by at most {PISTON_STEP} px, or "
            f"stays. It sees the ball only within {SIGHT} px to either side. The team's goal is to "
            f"bring the ball to the left wall, as fast as it can and within {config.max_cycles} "
            "cycles. The return is the percentage of the way that the ball has come, less 0.1 for "
            "each cycle."
        ),
        agent_names=tuple(f"piston_{index}" for index in range(count)),
        actions={"down": 0, "stay": 1, "up": 2}
        if config.action_mode == "discrete"
        else {"down": -1, "stay": 0, "up": 1},
        idle="stay",
        starting_policy="Work with the other pistons to bring the ball to the left wall.",
        attention="ball_visible",
        # A threshold on ball_dx that is 10 px off loses most of the return.
        resolution={"ball_visible": 1, "ball_dx": 5, "ball_vx": 40, "height": 16},
        step_name="cycle",
    )


def observe(world: World) -> Any:
    """Every piston's `fields`, as [piston, field], in the array library of `world`."""
    heights = world.heights
    xp = heights.__array_namespace__()
    index = xp.arange(len(heights), dtype=heights.dtype)
    cycle = len(heights) * DT
    dx = world.x - (index + 0.5) * PISTON_WIDTH
    visible = xp.astype(xp.abs(dx) <= SIGHT, heights.dtype)
    columns = [
        visible,
        visible * dx,
        visible * xp.clip(world.y, 0, MAX_BALL_HEIGHT),
        visible * xp.clip(world.vx, -MAX_SPEED, MAX_SPEED) * cycle,
        visible * xp.clip(world.vy, -MAX_SPEED, MAX_SPEED) * cycle,
        visible * xp.clip(world.spin, -MAX_SPIN, MAX_SPIN) * cycle,
        heights,
        xp.concat([heights[:1], heights[:-1]]),
        xp.concat([heights[1:], heights[-1:]]),
        index,
    ]
    return xp.astype(xp.stack(columns, axis=-1), xp.float32)
