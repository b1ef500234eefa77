"""Convolutions in the loop over minibatches."""

import re
from functools import partial

import flax.linen as nn
import jax
import numpy as np
import pytest

from coachbox.trainers import ppo
from coachbox.trainers.ppo.networks.convolutions import with_fast_convolutions

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Conv(6, (3, 2), (2, 1), "VALID"), (9, 8, 4)),
        (nn.Conv(6, (2, 3), padding="SAME", kernel_dilation=(2, 1)), (9, 8, 4)),
        (nn.Conv(6, (2, 2), feature_group_count=2), (5, 7, 4)),
        (nn.ConvTranspose(6, (3, 2), (2, 3)), (5, 7, 4)),
        (nn.Conv(6, (3,), 2), (9, 4)),
        (nn.Conv(6, (2, 3, 1)), (5, 7, 2, 4)),
    ],
)
def test_gradients_are_unchanged_also_for_several_seeds_at_once(layer, shape):
    inputs = np.random.default_rng(0).normal(size=(2, 3, *shape)).astype(np.float32)
    params = jax.vmap(layer.init)(jax.random.split(jax.random.key(0)), inputs)
    plain = jax.value_and_grad(lambda *both: (layer.apply(*both) ** 2).mean(), argnums=(0, 1))
    fast = jax.vmap(lambda *both: with_fast_convolutions(partial(plain, *both)))

    jax.tree.map(
        partial(np.testing.assert_allclose, atol=1e-5),
        jax.jit(fast)(params, inputs),
        jax.jit(jax.vmap(plain))(params, inputs),
    )


def test_an_update_has_only_convolutions_that_the_cpu_has_fast_kernels_for(lab):
    layers = [{"channels": 4, "kernel": 2}] * 2
    state, env = lab.start("Spot", agent={"conv_layers": layers})
    program = jax.jit(ppo.update_policy).lower(*ppo.rollout(state, env)).compile().as_text()

    assert set(re.findall(r"dim_labels=([\w>-]+)", program)) == {"b01f_01io->b01f"}
