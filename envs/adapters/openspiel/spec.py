"""OpenSpiel's entry point."""

from coachbox.configs.plugins import late
from coachbox.configs.schemas.envs.external import IMAGE_KEYS, EnvLibrary

SPEC = EnvLibrary(
    make=late("coachbox.envs.adapters.openspiel.env:OpenSpielEnv"),
    is_jax=False,
    refuses=dict.fromkeys(IMAGE_KEYS, "is not for OpenSpiel, which has no images; remove it"),
)
