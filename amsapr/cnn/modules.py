"""Flax modules of either kind as three pure functions: `init`, `apply` and `train`."""

import inspect
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import chex
import flax.linen as nn
import jax
from flax import nnx

from amsapr.errors import InputError

Module = nn.Module | nnx.Module
# By collection. The optimizer moves "params"; the network itself moves the rest.
Variables = dict[str, chex.ArrayTree]
Outputs = tuple[jax.Array, jax.Array]
# The names that Flax's own layers and examples give the switch, and its value in training.
_SWITCHES = {"train": True, "training": True, "deterministic": False}


@dataclass(frozen=True)
class Linen:
    module: nn.Module

    @property
    def name(self) -> str:
        return type(self.module).__name__

    @partial(jax.jit, static_argnums=0)
    def init(self, key: jax.Array, windows: chex.Array) -> Variables:
        return dict(self.module.init(key, windows, **_mode(self.module, is_training=False)))

    def apply(self, variables: Variables, windows: chex.Array) -> Outputs:
        mode = _mode(self.module, is_training=False)
        return self.module.apply(variables, windows, **mode)  # type: ignore[return-value]

    def train(
        self, variables: Variables, windows: chex.Array, key: jax.Array | None
    ) -> tuple[Outputs, Variables]:
        """The outputs in training mode, and the collections that the call may have changed."""
        return self.module.apply(  # type: ignore[return-value]
            variables,
            windows,
            rngs=key,  # a lone key serves streams of every name
            mutable=[name for name in variables if name != "params"],
            **_mode(self.module, is_training=True),
        )


@dataclass(frozen=True)
class Nnx:
    """A snapshot of an NNX module. Training starts from its weights, and never changes it."""

    name: str
    predicting: nnx.GraphDef
    training: nnx.GraphDef
    start: Variables = field(compare=False, repr=False)
    streams: nnx.State = field(compare=False, repr=False)

    @classmethod
    def of(cls, module: nnx.Module) -> "Nnx":
        module = nnx.clone(module)
        module.train()
        training, params, streams, rest = nnx.split(module, nnx.Param, nnx.RngState, ...)  # type: ignore[misc]
        module.eval()
        start = {"params": nnx.to_pure_dict(params), "rest": nnx.to_pure_dict(rest)}
        return cls(type(module).__name__, nnx.graphdef(module), training, start, streams)

    def init(self, key: jax.Array, windows: chex.Array) -> Variables:
        return self.start

    def apply(self, variables: Variables, windows: chex.Array) -> Outputs:
        module = self.merged(variables)
        return module(windows, **_mode(module, is_training=False))

    def train(
        self, variables: Variables, windows: chex.Array, key: jax.Array | None
    ) -> tuple[Outputs, Variables]:
        module = self._merged(self.training, variables)
        streams = [node for _, node in nnx.iter_graph(module) if isinstance(node, nnx.RngKey)]
        if streams and key is None:
            raise InputError("this network draws random numbers: give `step` a `key`")
        for number, stream in enumerate(streams):
            stream[...] = jax.random.fold_in(key, number)  # type: ignore[arg-type]
        outputs = module(windows, **_mode(module, is_training=True))
        rest = nnx.state(module, nnx.Not(nnx.Any(nnx.Param, nnx.RngState)))
        return outputs, {"rest": nnx.to_pure_dict(rest)}

    def merged(self, variables: Variables) -> nnx.Module:
        """A module with these weights, set for prediction."""
        return self._merged(self.predicting, variables)

    def _merged(self, graph: nnx.GraphDef, variables: Variables) -> nnx.Module:
        return nnx.merge(graph, variables["params"], variables["rest"], self.streams, copy=True)


Adapter = Linen | Nnx


def adapted(network: Module | Adapter) -> Adapter:
    if isinstance(network, Adapter):
        return network
    if isinstance(network, nnx.Module):
        return Nnx.of(network)
    if isinstance(network, nn.Module):
        return Linen(network)
    raise InputError(f"`network` must be an instance of a linen or NNX module, got {network!r}")


def _mode(module: Module, *, is_training: bool) -> dict[str, Any]:
    """The keyword, if the module's call takes one, that turns dropout and the like on or off."""
    taken = inspect.signature(type(module).__call__).parameters
    return {name: value == is_training for name, value in _SWITCHES.items() if name in taken}
