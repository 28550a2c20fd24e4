"""The paper's network: three convolutions, two dense layers, the logits."""

import flax.linen as nn
import jax
import jax.numpy as jnp

_HE = nn.initializers.variance_scaling(2.0, "fan_in", "uniform")


class Conv(nn.Module):
    """A strided convolution as one matmul; `nn.Conv` trains many times slower in a CPU `scan`.

    `[batch, time, channels] -> [batch, ceil(time / stride), features]`. The kernel spans `reach`
    strides, and reads zeros past the end of the input.
    """

    features: int
    stride: int
    reach: int = 2

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        batch, time, channels = x.shape
        kernel = self.param("kernel", _HE, (self.reach * self.stride, channels, self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        blocks = -(-time // self.stride)
        x = jnp.pad(x, ((0, 0), (0, blocks * self.stride - time), (0, 0)))
        folded = x.reshape(batch, blocks, self.stride * channels)
        # Shift whichever side of the matmul is narrower, since shifting copies it.
        if self.stride * channels < self.reach * self.features:
            patches = jnp.concatenate([_ahead(folded, i) for i in range(self.reach)], axis=2)
            return _dot(patches, kernel.reshape(-1, self.features)) + bias[None, None]
        taps = kernel.reshape(self.reach, -1, self.features).swapaxes(0, 1)
        products = _dot(folded, taps.reshape(-1, self.reach * self.features))
        parts = jnp.split(products, self.reach, axis=2)
        return sum((_ahead(part, i) for i, part in enumerate(parts)), bias[None, None])


class Network(nn.Module):
    """From `[batch, window, channels]` to logits and the last convolution's activations.

    The logits are `[batch]` for two classes, as published, and `[batch, classes]` for more.
    """

    features: tuple[int, ...] = (16, 32, 32)
    hidden: int = 32
    classes: int = 2

    @nn.compact
    def __call__(self, x: jax.Array) -> tuple[jax.Array, jax.Array]:
        stride = 4 if x.shape[1] >= 512 else 2
        for features in self.features:
            x = nn.relu(Conv(features, stride)(x))
        hidden = nn.relu(nn.Dense(self.hidden, kernel_init=_HE)(x.reshape(x.shape[0], -1)))
        outputs = 1 if self.classes == 2 else self.classes
        logits = nn.Dense(outputs, kernel_init=nn.initializers.lecun_uniform())(hidden)
        return (logits[:, 0] if outputs == 1 else logits), x


def _ahead(x: jax.Array, steps: int) -> jax.Array:
    return jnp.pad(x[:, steps:], ((0, 0), (0, min(steps, x.shape[1])), (0, 0)))


def _dot(x: jax.Array, matrix: jax.Array) -> jax.Array:
    return (x.reshape(-1, x.shape[2]) @ matrix).reshape(*x.shape[:2], -1)
