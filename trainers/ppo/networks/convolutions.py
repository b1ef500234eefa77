"""Convolutions that stay fast inside a loop on a CPU, with the same arithmetic.

XLA's fast CPU kernels need channels last. It rearranges other convolutions only outside loops, and
a convolution's gradients are convolutions with their axes in other orders. In the loop over
minibatches they would take twenty to a hundred times as long.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import jax
import numpy as np
from jax import Array, lax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, jaxpr_as_fun

Result = TypeVar("Result")


def with_fast_convolutions(compute: Callable[[], Result]) -> Result:
    """Call `compute` with its convolutions rearranged, whichever module makes them."""
    if jax.config.values["jax_disable_jit"]:  # Whoever debugs a loss wants its values.
        return compute()
    traced, shapes = jax.make_jaxpr(compute, return_shape=True)()
    leaves = jaxpr_as_fun(_rewritten(traced))()
    result: Result = jax.tree.unflatten(jax.tree.structure(shapes), leaves)
    return result


def _rewritten(part: Any) -> Any:
    """A program with its equations rearranged. Anything else stays as it is."""
    if isinstance(part, Jaxpr):
        return part.replace(eqns=[_rearranged(equation) for equation in part.eqns])
    return part.replace(jaxpr=_rewritten(part.jaxpr)) if isinstance(part, ClosedJaxpr) else part


def _rearranged(equation: JaxprEqn) -> Any:
    if equation.primitive is not lax.conv_general_dilated_p:  # A jit, remat or scan may hold one.
        params = {name: _rewritten(value) for name, value in equation.params.items()}
        return equation.replace(params=params)
    convolve = partial(
        lax.platform_dependent,
        cpu=partial(_channels_last, **equation.params),
        default=partial(equation.primitive.bind, **equation.params),
    )
    (call,) = jax.make_jaxpr(jax.jit(convolve))(*(one.aval for one in equation.invars)).eqns
    return call.replace(invars=equation.invars, outvars=equation.outvars)


def _channels_last(inputs: Array, kernel: Array, dimension_numbers: Any, **params: Any) -> Array:
    (batch, channel, *space), (outs, ins, *window), (first, second, *rest) = dimension_numbers
    last = inputs.ndim - 1
    picture = (0, last, *range(1, last))
    outputs: Array = lax.conv_general_dilated_p.bind(
        inputs.transpose(batch, *space, channel),
        kernel.transpose(*window, ins, outs),
        dimension_numbers=lax.ConvDimensionNumbers(
            picture, (last, last - 1, *range(last - 1)), picture
        ),
        **params,
    )
    return outputs.transpose(np.argsort([first, *rest, second]).tolist())
