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
    whole, rest = jnp.divmod((hops > 0) * (length - longest), jnp.maximum(hops, 1))
    # In unsigned arithmetic, 32 bits serve 65,000 windows.
    return index * whole + jnp.int32(jnp.uint32(index * rest) // jnp.uint32(jnp.maximum(hops, 1)))


def pool(logits: Array, is_window: Array, sharpness: Array) -> jax.Array:
    """A soft maximum of one case's windows. `[windows, classes], [windows] -> [classes]`.

    A mean of the logits would drown brief evidence.
    """
    total = jax.nn.logsumexp(sharpness * logits, axis=0, where=is_window[:, None])
    return (total - jnp.log(is_window.sum())) / sharpness
