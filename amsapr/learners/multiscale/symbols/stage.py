"""Trains the default model's motif filters, on symbols."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import chex
import jax
import numpy as np

from amsapr import training
from amsapr.cnn.adapter import Variables
from amsapr.cnn.modules import Linen
from amsapr.data.labels import Examples
from amsapr.data.sequences import Sequences
from amsapr.learners.multiscale import stage
from amsapr.learners.multiscale.symbols import network
from amsapr.learners.multiscale.symbols.motifs import PLACE_CHANNELS, Alphabet, Motifs
from amsapr.learners.multiscale.symbols.seeds import seeds

OPTIONS = training.Options(
    scales=(1,),  # a stretched word is another word
    strength=0.0,
    steps=1000,
    learning_rate=1e-2,
    anneal=True,
    update_every=50,
    check_every=250,
    patience=None,
)
_CROP, _MOST_VALUES = 0.9, 1 << 13  # a crop's share of a long case; its one-hot size
_SEEDED, _SEED_GAIN = 16, 2.2


@dataclass(frozen=True, eq=False, kw_only=True)
class PaddedEncoding(training.Encoding):
    """A case shorter than a crop is padded with zeros, as its mirror image holds other words."""

    alphabet: Alphabet
    window: int

    def encoder(self, data: Sequences) -> Callable[[np.ndarray], np.ndarray]:
        channels = self.alphabet.channels(data)

        def encode(rows: np.ndarray) -> np.ndarray:
            x = self.alphabet.encoded(channels[rows], np.array([len(rows)]))
            return np.pad(x, ((0, max(self.window - len(x), 0)), (0, 0)))

        return encode


@dataclass(frozen=True)
class Seeded(Linen):
    """The first filters start from `seeds`. Networks with other seeds share compiled code."""

    seeds: np.ndarray = field(compare=False, repr=False)

    def init(self, key: jax.Array, windows: chex.Array) -> Variables:  # type: ignore[override]
        params: Any = jax.tree.map(np.array, Linen(self.module).init(key, windows)["params"])
        params["kernel"][: len(self.seeds)] = _SEED_GAIN * self.seeds
        return {"params": params}


def train(
    alphabet: Alphabet,
    examples: Examples,
    held: Examples | None,
    seed: int,
    *,
    strength: float,
    loss_to_beat: float = np.inf,
    checkpoint: str | Path | None = None,
) -> Motifs | None:
    """None if the motifs were given up, as in `stage.run`."""
    data, labels = examples.data, examples.labels
    symbols, classes = len(alphabet.symbols), len(labels.classes)
    window = int(np.clip(_CROP * np.quantile(data.lengths, 0.9), 1, _MOST_VALUES // symbols))
    module = network.MotifNetwork(classes, alphabet.kind)
    options = replace(
        OPTIONS,
        window=window,
        strength=strength,
        classes=classes,
        has_ordinary=labels.has_ordinary,
        network=Seeded(module, seeds(examples, alphabet, _SEEDED, network.WIDTH)),
    ).sized_for(data)
    ones = np.ones(symbols + PLACE_CHANNELS)
    encoding = PaddedEncoding(0 * ones, ones, alphabet=alphabet, window=window)
    state = stage.run(
        options, encoding, examples, held, seed, loss_to_beat=loss_to_beat, checkpoint=checkpoint
    )
    if state is None:
        return None
    params: Any = state.params["params"]
    scores = jax.jit(network.motif_scores, static_argnums=0)(
        alphabet.kind, params["kernel"], params["by_place"]
    )
    return Motifs(alphabet, np.asarray(scores), params["head"]["kernel"], params["head"]["bias"])
