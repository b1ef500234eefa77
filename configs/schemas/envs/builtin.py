"""Settings of the built-in environments. Each names the classes that implement it."""

import math
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from coachbox.configs.schemas.base import Count, Integer, Positive, SettingError, Whole
from coachbox.configs.schemas.envs.base import EnvConfig
from coachbox.configs.schemas.envs.duel import Duel


class Pistonball(EnvConfig):
    """A row of pistons must roll a ball to the left wall."""

    jax_env = "coachbox.envs.pistonball.twin:PistonballTwin"
    host_env = "coachbox.envs.pistonball.real:RealPistonball"

    env_id: Literal["pistonball"] = "pistonball"

    num_pistons: Annotated[Integer, Field(ge=2)] = 20
    """Pistons in the row, at least 2. Each is an agent."""
    max_cycles: Count = 125
    """Cycles after which an episode is cut off. In one cycle every piston moves once."""
    action_mode: Literal["discrete", "continuous"] = "discrete"
    """`discrete`: 0 down, 1 stay or 2 up, by 4 px. `continuous`: a number from -1 (down) to 1
    (up)."""
    observation: Literal["state", "pixels"] = "state"
    """`state` gives named numbers. `pixels` gives PettingZoo's image of the space above a piston.
    The JAX twin draws none, so PPO then trains on PettingZoo itself, at full size."""

    @property
    def has_jax_env(self) -> bool:
        return self.observation == "state"


class CartPole(EnvConfig):
    """A cart must keep a pole upright, as in Gymnasium's CartPole-v1."""

    jax_env = "coachbox.envs.classic.cartpole:CartPoleEnv"
    host_env = "coachbox.envs.classic.real_cartpole:RealCartPole"

    env_id: Literal["cartpole"] = "cartpole"

    max_steps: Count = 500
    """Steps after which an episode is cut off. It is a success if the pole still stands."""


class Navigation(EnvConfig):
    """The settings that both kinds of navigation share. Lengths are in cells."""

    jax_env = "coachbox.envs.grids.navigation:NavigationEnv"
    stride: ClassVar[int] = 1
    """The distance between places where an altar may stand."""

    width: Annotated[Integer, Field(ge=5, le=255)] = 35
    """Columns of the map, from 5 to 255."""
    height: Annotated[Integer, Field(ge=5, le=255)] = 35
    """Rows of the map, from 5 to 255."""
    num_altars: Annotated[Count, Field(le=32)] = 3
    """Altars to collect, for a reward of 1 each. At most 32, and fewer on a small map. Collecting
    the last ends the episode as a success."""
    mean_distance: Positive = 6.0
    """The mean distance from the start to an altar, in rows plus columns, and at most that to the
    nearest edge. Distances are Poisson-distributed, leaving out 0 and any beyond that edge."""
    view_size: Annotated[Integer, Field(ge=3, le=63)] = 11
    """The side of the window that the agent sees, from 3 to 63. It must be odd, so that the agent
    is in the middle."""
    max_steps: Count = 80
    """Steps after which an episode is cut off."""

    @property
    def reach(self) -> int:
        """The strides from the centre to the nearest edge, and so to the farthest altar."""
        return (min(self.width, self.height) - 1) // 2 // self.stride

    @model_validator(mode="after")
    def _check_altars(self) -> Self:
        size = f"a map of {self.width} x {self.height}"
        if self.view_size % 2 == 0:
            raise SettingError("view_size", "should be odd, so that the agent is in the middle")
        if self.mean_distance > (farthest := self.reach * self.stride):
            raise SettingError("mean_distance", f"should be at most {farthest} on {size}")
        if self.num_altars > 4 * self.reach:
            raise SettingError("num_altars", f"should be at most {4 * self.reach} on {size}")
        return self


class NavigationWalls(Navigation):
    """An agent that sees only its surroundings must find altars among walls."""

    env_id: Literal["navigation"] = "navigation"

    num_walls: Annotated[Whole, Field(le=256)] = 12
    """Straight walls, at most 256 and no more than fit on the map. They never touch, so every altar
    can be reached. They crowd around the centre, where the altars are."""
    wall_length: Annotated[Integer, Field(ge=2, le=15)] = 5
    """The length of each wall, from 2 to 15. Shorter walls stand closer together."""

    @property
    def plots(self) -> tuple[int, int]:
        """The rows and columns of squares that fit on the map, each with room for one wall."""
        pitch = self.wall_length + 1
        return max(0, (self.height + 2) // pitch - 1), max(0, (self.width + 2) // pitch - 1)

    @model_validator(mode="after")
    def _check_walls(self) -> Self:
        if self.num_walls > (room := math.prod(self.plots)):
            raise SettingError(
                "num_walls",
                f"should be at most {room} on a map of {self.width} x {self.height}; "
                f"or lower wall_length from {self.wall_length}",
            )
        return self


class NavigationMaze(Navigation):
    """Navigation in a maze, with exactly one way between any two places."""

    stride: ClassVar[int] = 2

    env_id: Literal["navigation/maze"] = "navigation/maze"

    width: Annotated[Integer, Field(ge=5, le=63)] = 13
    """Columns of the map, counting both corridors and walls, from 5 to 63."""
    height: Annotated[Integer, Field(ge=5, le=63)] = 13
    """Rows of the map, counting both corridors and walls, from 5 to 63."""
    mean_distance: Positive = 4.0
    """The mean distance from the start to an altar, in rows plus columns, and at most that to the
    nearest edge. Altars stand in rooms two cells apart, and the walk to one is often longer."""
    max_steps: Count = 120
    """Steps after which an episode is cut off."""


class MemorySequence(EnvConfig):
    """Stations are shown, then hidden, and must be visited in order."""

    jax_env = "coachbox.envs.grids.memory:MemoryEnv"

    env_id: Literal["memory"] = "memory"

    num_stations: Literal[2, 4, 6] = 4
    """Stations to remember: 2, 4 or 6. A policy without memory succeeds at most once in 2, 24 or
    720 episodes."""
    show_steps: Count | None = None
    """Steps during which the stations light up in turn and the agent can't move. At least one for
    each station, which is the default. More gives each station longer."""
    max_steps: Count = 40
    """Steps after which an episode is cut off, counting the showing. It must leave 4 for each
    station after the showing."""

    @property
    def showing(self) -> int:
        """How many steps the stations are shown for."""
        return self.show_steps or self.num_stations

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if self.showing < self.num_stations:
            raise SettingError(
                "show_steps", f"should be at least {self.num_stations}, one for each station"
            )
        # No station is more than four steps from another.
        if self.max_steps < (needed := self.showing + 4 * self.num_stations):
            raise SettingError(
                "max_steps", f"should be at least {needed}, to watch and then visit every station"
            )
        return self


class ConnectFour(EnvConfig):
    """Two players drop discs in turn, and four in a line win."""

    jax_env = "coachbox.envs.classic.connect_four:ConnectFourEnv"

    env_id: Literal["connect4"] = "connect4"


BUILTIN_ENVS: dict[str, type[EnvConfig]] = {
    schema.model_fields["env_id"].default: schema
    for schema in (
        Pistonball,
        CartPole,
        NavigationWalls,
        NavigationMaze,
        MemorySequence,
        ConnectFour,
        Duel,
    )
}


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
