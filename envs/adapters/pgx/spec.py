"""pgx's entry point."""

from coachbox.configs.plugins import late
from coachbox.configs.schemas.envs.external import IMAGE_KEYS, EnvLibrary

SPEC = EnvLibrary(
    make=late("coachbox.envs.adapters.pgx.env:make"),
    is_jax=True,
    extra="pgx",
    refuses=dict.fromkeys(IMAGE_KEYS, "is not for pgx, which has no images; remove it"),
    adapters={"pgx:Env": late("coachbox.envs.adapters.pgx.env:PgxEnv")},
)
