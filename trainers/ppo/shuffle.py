"""Random permutations. `jax.random.permutation` sorts, which is slow on a CPU.

There it can cost a third of a small network's update.
"""

import jax
import jax.numpy as jnp
from jax import Array


def shuffles(key: Array, count: int, length: int) -> Array:
    """`count` random permutations of `range(length)`, as [count, length].

    It is the swap-or-not shuffle (Hoang, Morris and Rogaway, 2012). Each round pairs every place
    with its mirror image about a random pivot, and a coin that both share says whether they swap.
    """
    rounds = 8 + 2 * length.bit_length()
    size = jnp.uint32(length)

    def swap_or_not(places: Array, draws: Array) -> tuple[Array, None]:
        pivot, salt = draws[0] % size, draws[1]
        partners = jnp.where(places > pivot, pivot + size, pivot) - places
        coin = _mixed(jnp.maximum(places, partners) ^ salt) >> 31
        return jnp.where(coin == 1, partners, places), None

    ordered = jnp.broadcast_to(jnp.arange(length, dtype=jnp.uint32), (count, length))
    draws = jax.random.bits(key, (rounds, 2, count, 1), jnp.uint32)
    return jax.lax.scan(swap_or_not, ordered, draws)[0].astype(jnp.int32)


def _mixed(bits: Array) -> Array:
    """A hash whose top bit depends on every bit. The multipliers are MurmurHash3's."""
    bits = (bits ^ bits >> 16) * jnp.uint32(0x85EBCA6B)
    return jnp.multiply(bits ^ bits >> 13, jnp.uint32(0xC2B2AE35))
