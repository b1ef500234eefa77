"""mettagrid's ready-made games. They reward hearts but hold none, so altars are added."""

from collections.abc import Callable
from typing import Any

from mettagrid.builder.envs import make_arena, make_navigation
from mettagrid.config.handler_config import Handler
from mettagrid.config.mettagrid_config import GridObjectConfig, InventoryConfig, MettaGridConfig
from mettagrid.config.mutation.resource_mutation import withdraw
from mettagrid.map_builder.random_map import RandomMapBuilder


def navigation(
    num_agents: int = 1, size: int = 13, altars: int = 3, walls: int = 10, steps: int = 100
) -> Any:
    """A small room. Walking into an altar takes its one heart."""
    return _with_altars(make_navigation(num_agents), size, altars, walls, steps)


def arena(
    num_agents: int = 4, size: int = 25, altars: int = 24, walls: int = 40, steps: int = 200
) -> Any:
    """A large room, where agents race each other to the altars."""
    return _with_altars(make_arena(num_agents, combat=False), size, altars, walls, steps)


WORLDS: dict[str, Callable[..., Any]] = {"navigation": navigation, "arena": arena}


def _with_altars(world: MettaGridConfig, size: int, altars: int, walls: int, steps: int) -> Any:
    game = world.game
    game.max_steps = steps
    game.protocol_details_obs = False  # Planes for recipes, of which there are none.
    game.objects["altar"] = GridObjectConfig(
        name="altar",
        inventory=InventoryConfig(initial={"heart": 1}),
        on_use_handler=Handler(mutations=[withdraw({"heart": 1}, remove_when_empty=True)]),
    )
    game.map_builder = RandomMapBuilder.Config(
        agents=game.num_agents,
        width=size,
        height=size,
        border_width=1,
        objects={"altar": altars, "wall": walls},
    )
    return world
