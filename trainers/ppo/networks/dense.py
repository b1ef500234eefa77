"""A dense layer that learns faster on a CPU, with the same arithmetic."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
from jax import Array

_NARROW = 64
"""With more inputs than this, the transpose below costs more than it saves."""


def dense(width: int, kernel_init: Callable[..., Array], name: str | None = None) -> nn.Dense:
    """Flax's own layer, for inputs of [batch, feature]."""
    return nn.Dense(width, kernel_init=kernel_init, dot_general=_dot_general, name=name)


def _dot_general(inputs: Array, kernel: Array, *_: Any, **__: Any) -> Array:
    return _product(inputs, kernel) if len(kernel) <= _NARROW else inputs @ kernel


@jax.custom_vjp
def _product(inputs: Array, kernel: Array) -> Array:
    return inputs @ kernel


def _forward(inputs: Array, kernel: Array) -> tuple[Array, tuple[Array, Array]]:
    return inputs @ kernel, (inputs, kernel)


def _backward(saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    inputs, kernel = saved
    # XLA's fast CPU kernels don't sum over the first axis of both factors. The barrier keeps it
    # from folding the transpose into the product, and so from falling back on its slow ones.
    by_feature = jax.lax.platform_dependent(
        inputs.T, cpu=jax.lax.optimization_barrier, default=lambda same: same
    )
    return gradient @ kernel.T, by_feature @ gradient


_product.defvjp(_forward, _backward)
