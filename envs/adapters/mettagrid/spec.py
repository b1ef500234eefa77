"""mettagrid's entry point."""

import os

from coachbox.configs.plugins import late
from coachbox.configs.schemas.envs.external import EnvLibrary

# Importing mettagrid sets the root logger to this level, for every library in the process.
os.environ.setdefault("METTAGRID_LOG_LEVEL", "WARNING")

_ENV = "coachbox.envs.adapters.mettagrid.env"

SPEC = EnvLibrary(
    make=late(f"{_ENV}:make"),
    is_jax=False,
    extra="mettagrid",
    adapters={
        "mettagrid.config.mettagrid_config:MettaGridConfig": late(f"{_ENV}:from_config"),
        "mettagrid.envs.pettingzoo_env:MettaGridPettingZooEnv": late(f"{_ENV}:MettaGridEnv"),
    },
)
