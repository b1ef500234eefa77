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

FAST = {"b01f_01io->b01f"}
NESTED = [
    (nn.remat(nn.Conv)(6, (3, 2)), (9, 8, 4)),
    (nn.jit(nn.Conv)(6, (3, 2)), (9, 8, 4)),
    (nn.RNN(nn.ConvLSTMCell(2, (3, 2))), (2, 9, 8, 4)),
]


def layouts(lowered):
    return set(re.findall(r"dim_labels=([\w>-]+)", lowered.compile().as_text()))


def looped_gradients(layer, shape, wrap):
    inputs = np.ones((2, 3, *shape), np.float32)
    params = layer.init(jax.random.key(0), inputs[0])
    gradient = jax.grad(lambda *both: (layer.apply(*both) ** 2).mean())
    return jax.jit(partial(jax.lax.map, lambda x: wrap(partial(gradient, params, x)))), inputs


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Conv(6, (3, 2), (2, 1), "VALID"), (9, 8, 4)),
        (nn.Conv(6, (2, 3), padding="SAME", kernel_dilation=(2, 1)), (9, 8, 4)),
        (nn.Conv(6, (2, 2), feature_group_count=2), (5, 7, 4)),
        (nn.ConvTranspose(6, (3, 2), (2, 3)), (5, 7, 4)),
        (nn.Conv(6, (3,), 2), (9, 4)),
        (nn.Conv(6, (2, 3, 1)), (5, 7, 2, 4)),
        *NESTED,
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

    assert layouts(jax.jit(ppo.update_policy).lower(*ppo.rollout(state, env))) == FAST


@pytest.mark.parametrize(("layer", "shape"), NESTED)
def test_so_has_a_module_with_its_own_remat_jit_or_scan(layer, shape):
    compute, inputs = looped_gradients(layer, shape, with_fast_convolutions)

    assert layouts(compute.lower(inputs)) == FAST


def test_a_gpu_gets_the_convolutions_as_they_were_written():
    def for_cuda(wrap):
        compute, inputs = looped_gradients(nn.Conv(6, (3, 2)), (9, 8, 4), wrap)
        program = jax.export.export(compute, platforms=["cuda"])(inputs).mlir_module()
        return sorted(re.findall(r"dim_numbers = (\S.*?), window", program))

    assert len(written := for_cuda(lambda compute: compute())) == 2
    assert for_cuda(with_fast_convolutions) == written


def test_a_loss_sees_its_values_when_jit_is_disabled():
    def loss():
        return float(nn.Conv(1, (2,)).apply({"params": weights}, np.ones((2, 1)))[0, 0])

    weights = {"kernel": np.ones((2, 1, 1)), "bias": np.zeros(1)}
    with jax.disable_jit():
        assert with_fast_convolutions(loss) == 2
