"""A Flax module of either kind as an `Adapter`."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Union

import chex
import flax.linen as nn
import jax

from amsapr.cnn.adapter import Adapter, Outputs, Variables, mode_keywords
from amsapr.errors import InputError

if TYPE_CHECKING:
    from flax import nnx

Module = Union[nn.Module, "nnx.Module"]


@dataclass(frozen=True)
class Linen(Adapter):
    module: nn.Module

    @property
    def name(self) -> str:
        return type(self.module).__name__

    @partial(jax.jit, static_argnums=0)
    def init(self, key: jax.Array, windows: chex.Array) -> Variables:
        return dict(self.module.init(key, windows, **mode_keywords(self.module, is_training=False)))

    def apply(self, variables: Variables, windows: chex.Array) -> Outputs:
        mode = mode_keywords(self.module, is_training=False)
        return self.module.apply(variables, windows, **mode)  # type: ignore[return-value]

    def train(
        self, variables: Variables, windows: chex.Array, key: jax.Array | None
    ) -> tuple[Outputs, Variables]:
        return self.module.apply(  # type: ignore[return-value]
            variables,
            windows,
            rngs=key,  # a lone key serves streams of every name
            mutable=[name for name in variables if name != "params"],
            **mode_keywords(self.module, is_training=True),
        )


def adapted(network: Module | Adapter) -> Adapter:
    if isinstance(network, Adapter):
        return network
    if isinstance(network, nn.Module):
        return Linen(network)
    # NNX is left to those who use it: it is slow to import, and fails to beside a newer JAX.
    if "flax.nnx" in sys.modules:
        from flax import nnx

        from amsapr.cnn.nnx_modules import Nnx

        if isinstance(network, nnx.Module):
            return Nnx.of(network)
    raise InputError(f"`network` must be an instance of a linen or NNX module, got {network!r}")
