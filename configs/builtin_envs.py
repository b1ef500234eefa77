"""Settings of the environments that come with coachbox."""

from typing import Annotated, Literal

from pydantic import Field

from coachbox.configs.env_config import EnvConfig
from coachbox.configs.schema import Count, Integer


class Pistonball(EnvConfig):
    """A row of pistons must roll a ball to the left wall."""

    env_id: Literal["pistonball"] = "pistonball"

    num_pistons: Annotated[Integer, Field(ge=2)] = 20
    """Pistons in the row. Each is an agent."""
    max_cycles: Count = 125
    """Turns of the whole row after which an episode is cut off."""
    action_mode: Literal["discrete", "continuous"] = "discrete"
    """`discrete`: 0 down, 1 stay, 2 up. `continuous`: a number from -1 (down) to 1 (up)."""
    observation: Literal["state", "pixels"] = "state"
    """Named state fields, or PettingZoo's image of the space above a piston."""


class CartPole(EnvConfig):
    """A cart must keep a pole upright, as in Gymnasium's CartPole-v1."""

    env_id: Literal["cartpole"] = "cartpole"

    max_steps: Count = 500
    """Steps after which an episode is cut off, as a success if the pole still stands."""


class NavigationWalls(EnvConfig):
    """An agent that sees only its surroundings must find altars among walls."""

    env_id: Literal["navigation"] = "navigation"


class NavigationMaze(EnvConfig):
    """Navigation in a maze."""

    env_id: Literal["navigation/maze"] = "navigation/maze"


class MemorySequence(EnvConfig):
    """Stations are shown, then hidden, and must be visited in order."""

    env_id: Literal["memory"] = "memory"


class ConnectFour(EnvConfig):
    """Two players drop discs in turn, and four in a line win."""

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
    )
}
