"""Gymnasium's entry point."""

from coachbox.configs.plugins import late
from coachbox.configs.schemas.envs.external import EnvLibrary

SPEC = EnvLibrary(
    make=late("coachbox.envs.adapters.gymnasium.env:make"),
    is_jax=False,
    applies_max_steps=True,
    refuses={"zero_sum": "is only for games of several players; remove it"},
    adapters={"gymnasium:Env": late("coachbox.envs.adapters.gymnasium.env:adapt")},
)
