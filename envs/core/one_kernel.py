"""Running a loop of many tiny array operations as a single CPU kernel."""

from collections.abc import Callable
from typing import TypeVar

import jax
from jax.experimental.xla_metadata import set_xla_metadata

Tree = TypeVar("Tree")


def run_as_one_kernel(function: Callable[[Tree], Tree], argument: Tree) -> Tree:
    """`function(argument)`, with a hint that changes only its speed.

    XLA's CPU runtime dispatches every fused operation separately, which costs more than the
    arithmetic of a physics step. It has a mark for loops that it compiles whole, but sets it
    only on loops over a few hundred bytes. Setting it here spares users a process-wide flag.
    """
    call = jax.jit(function)

    def marked(argument: Tree) -> Tree:
        # The mark lands on the operation that produced the value, which is the call.
        result: Tree = set_xla_metadata(
            call(argument), xla_cpu_small_call="true", inlineable="false"
        )
        return result

    result: Tree = jax.lax.platform_dependent(argument, cpu=marked, default=call)
    return result
