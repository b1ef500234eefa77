"""What holds for all the small built-in environments."""

import re

import jax
import jax.numpy as jnp
import pytest

from coachbox.configs.schemas.envs.builtin import BUILTIN_ENVS
from coachbox.configs.schemas.ppo import PPOConfig
from coachbox.envs import create_env
from coachbox.envs.core.jax_env import restart_if_done


@pytest.mark.parametrize("schema", BUILTIN_ENVS.values())
def test_no_setting_has_the_name_of_one_of_ppos(schema):
    assert not schema.model_fields.keys() & PPOConfig.model_fields.keys()


@pytest.mark.parametrize(
    "env_id", ["cartpole", "connect4", "memory", "navigation", "navigation/maze"]
)
def test_a_training_step_fits_the_spec_and_neither_loops_nor_sorts(env_id):
    env, keys = create_env(BUILTIN_ENVS[env_id]()), jax.random.split(jax.random.key(0), 3)

    def advance(state, key):
        state, outcome = env.step(state, jnp.zeros(1, jnp.int32), key)
        state = restart_if_done(env, state, outcome, key)
        return state, env.observe(state)

    before = jax.eval_shape(jax.vmap(env.reset), keys)
    program, (after, seen) = jax.make_jaxpr(jax.vmap(advance), return_shape=True)(before, keys)
    space = env.spec.observation_space
    assert after == before
    assert (seen.shape, seen.dtype) == ((3, 1, *space.shape), space.dtype)
    assert not re.findall(r"= (while|scan|sort|scatter)", str(program))
