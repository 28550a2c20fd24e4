"""The adapter of Flax's NNX modules."""

from dataclasses import dataclass, field

import chex
import jax
from flax import nnx

from amsapr.cnn.adapter import Adapter, Outputs, Variables, mode_keywords
from amsapr.errors import InputError


@dataclass(frozen=True)
class Nnx(Adapter):
    """A snapshot of an NNX module. Training starts from its weights, and never changes it."""

    kind: str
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

    @property
    def name(self) -> str:
        return self.kind

    def init(self, key: jax.Array, windows: chex.Array) -> Variables:
        return self.start

    def apply(self, variables: Variables, windows: chex.Array) -> Outputs:
        module = self.merged(variables)
        return module(windows, **mode_keywords(module, is_training=False))

    def train(
        self, variables: Variables, windows: chex.Array, key: jax.Array | None
    ) -> tuple[Outputs, Variables]:
        module = self._merged(self.training, variables)
        streams = [node for _, node in nnx.iter_graph(module) if isinstance(node, nnx.RngKey)]
        if streams and key is None:
            raise InputError("this network draws random numbers: give `step` a `key`")
        for number, stream in enumerate(streams):
            stream[...] = jax.random.fold_in(key, number)  # type: ignore[arg-type]
        outputs = module(windows, **mode_keywords(module, is_training=True))
        rest = nnx.state(module, nnx.Not(nnx.Any(nnx.Param, nnx.RngState)))
        return outputs, {"rest": nnx.to_pure_dict(rest)}

    def merged(self, variables: Variables) -> nnx.Module:
        """A module with these weights, set for prediction."""
        return self._merged(self.predicting, variables)

    def _merged(self, graph: nnx.GraphDef, variables: Variables) -> nnx.Module:
        return nnx.merge(graph, variables["params"], variables["rest"], self.streams, copy=True)
