"""Trained networks as named arrays. A caller's own module is code, so it is never saved."""

from operator import itemgetter

import jax
import jax.numpy as jnp
import numpy as np

from amsapr import cnn
from amsapr.cnn.learner import checked_outputs
from amsapr.errors import InputError

_PROBE = "probe"
# Loose enough for an accelerator's rounding, as a share of the largest output.
_TOLERANCE = 0.05


def dump(states: tuple[cnn.State, ...]) -> dict[str, np.ndarray]:
    """Each variable by its path, stacked over the states."""
    learnt = [{"phi": state.phi, **state.params} for state in states]
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *learnt)
    return {_name(path): _plain(leaf) for path, leaf in jax.tree.leaves_with_path(stacked)}


def restore(
    config: cnn.Config, channels: int, arrays: dict[str, np.ndarray]
) -> tuple[cnn.State, ...]:
    def saved(path: jax.tree_util.KeyPath, like: jax.ShapeDtypeStruct) -> np.ndarray:
        array = arrays.get(_name(path))
        if array is None or array.shape[1:] != like.shape:
            raise InputError(
                f"`network` is not the one that was saved: the model has no {_name(path)} "
                f"of shape {like.shape}"
            )
        return array.astype(like.dtype)

    shapes = jax.eval_shape(lambda: cnn.init(config, jax.random.key(0), channels).params)
    stacked = jax.tree.map_with_path(saved, shapes)
    return tuple(
        cnn.State(jax.tree.map(itemgetter(number), stacked), (), phi, ())
        for number, phi in enumerate(arrays["phi"])
    )


def probe(config: cnn.Config, channels: int, state: cnn.State) -> dict[str, np.ndarray]:
    """The network's outputs on fixed windows, by which a module is known again."""
    steps = np.arange(4 * config.window * channels, dtype=np.float64)
    windows = jnp.asarray(np.sin(steps**2).reshape(4, config.window, channels), jnp.float32)
    outputs = checked_outputs(config, jax.jit(config.network.apply)(state.params, windows))
    logits, activations = map(np.asarray, outputs)
    return {f"{_PROBE}.logits": logits, f"{_PROBE}.activations": activations.mean(axis=1)}


def check_probe(
    config: cnn.Config, channels: int, state: cnn.State, arrays: dict[str, np.ndarray]
) -> None:
    for name, found in probe(config, channels, state).items():
        saved = arrays[name]
        if found.shape != saved.shape or (
            np.abs(found - saved).max() > _TOLERANCE * np.abs(saved).max()
        ):
            raise InputError(
                "`network` is not the one that was saved: with the same weights it gives other "
                "outputs"
            )


def _name(path: jax.tree_util.KeyPath) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


def _plain(array: np.ndarray) -> np.ndarray:
    """NumPy's files have no bfloat16; float32 holds it exactly."""
    return array.astype(np.float32) if array.dtype == jnp.bfloat16 else array
