"""Named sets of environments that one policy can be scored on."""

from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.builtin import NavigationMaze, NavigationWalls

SUITES: dict[str, dict[str, EnvConfig]] = {
    "navigation": {
        "open": NavigationWalls(num_walls=0),
        "walls": NavigationWalls(),
        "dense": NavigationWalls(num_walls=48, wall_length=3),
        "far": NavigationWalls(mean_distance=10, num_walls=25, max_steps=160),
        "large": NavigationWalls(
            width=60, height=60, num_altars=8, mean_distance=12, num_walls=48, max_steps=320
        ),
        "maze": NavigationMaze(),
    },
}
"""Within a suite, all have the same observations and actions."""
