"""TextArena's entry point."""

from coachbox.configs.plugins import late
from coachbox.configs.schemas.envs.external import EnvLibrary

SPEC = EnvLibrary(
    make=late("coachbox.envs.adapters.textarena.env:Game"), is_jax=False, extra="textarena"
)
