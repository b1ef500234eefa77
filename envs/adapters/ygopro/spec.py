"""ygoenv's entry point."""

from coachbox.configs.plugins import late
from coachbox.configs.schemas.envs.external import IMAGE_KEYS, EnvLibrary
from coachbox.configs.schemas.envs.ygopro import YGOPro

SPEC = EnvLibrary(
    schema=YGOPro,
    make=late("coachbox.envs.adapters.ygopro.env:YGOProEnv"),
    is_jax=False,
    applies_max_steps=True,
    refuses=dict.fromkeys(
        (*IMAGE_KEYS, "zero_sum", "wrappers", "atari"), "is not for YGOPro-v1; remove it"
    ),
)
