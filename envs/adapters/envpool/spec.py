"""envpool's entry point."""

from coachbox.configs.plugins import late
from coachbox.configs.schemas.envs.external import IMAGE_KEYS, EnvLibrary

SPEC = EnvLibrary(
    make=late("coachbox.envs.adapters.envpool.env:make"),
    make_vector=late("coachbox.envs.adapters.envpool.env:Pool"),
    is_jax=False,
    extra="envpool",
    applies_max_steps=True,
    refuses={
        "zero_sum": "is only for games of several players; remove it",
        **dict.fromkeys(IMAGE_KEYS, "is not for envpool, which has its own in env_kwargs"),
    },
)
