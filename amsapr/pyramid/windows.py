"""A case much longer than any in training is scored window by window.

Maxima over the whole of it would grow with its length alone.
"""

import jax
import jax.numpy as jnp

from amsapr.pyramid.params import Array


def longest_whole(longest: int) -> int:
    """The longest case that is scored in one piece, given the longest training case."""
    return longest + longest // 4


def count(length: Array | int, longest: int) -> Array | int:
    """Windows of `longest` samples that overlap by half or more; one for a case taken whole."""
    return 1 + (length > longest_whole(longest)) * -(-2 * (length - longest) // longest)


def start(index: Array, length: Array, longest: int) -> jax.Array:
    """Where a window begins."""
    hops = jnp.asarray(count(length, longest)) - 1
    hops, room = jnp.maximum(hops, 1), (hops > 0) * (length - longest)
    whole, rest = jnp.divmod(room, hops)
    # `index * rest` may not fit in 32 bits, but what a near quotient leaves of it does.
    near = jnp.int32(jnp.float32(index) * jnp.float32(rest / hops))
    return index * whole + near + (index * rest - near * hops) // hops


def pool(logits: Array, is_window: Array, sharpness: Array) -> jax.Array:
    """A soft maximum of one case's windows. `[windows, classes], [windows] -> [classes]`.

    A mean of the logits would drown brief evidence.
    """
    total = jax.nn.logsumexp(sharpness * logits, axis=0, where=is_window[:, None])
    return (total - jnp.log(is_window.sum())) / sharpness
