"""PettingZoo's entry point."""

from coachbox.configs.plugins import late
from coachbox.configs.schemas.envs.external import EnvLibrary

_adapt = late("coachbox.envs.adapters.pettingzoo.env:adapt")

SPEC = EnvLibrary(
    make=late("coachbox.envs.adapters.pettingzoo.env:make"),
    is_jax=False,
    adapters={"pettingzoo:ParallelEnv": _adapt, "pettingzoo:AECEnv": _adapt},
)
