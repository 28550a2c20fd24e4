"""The default model, fitted."""

from dataclasses import asdict, dataclass, replace
from functools import partial, reduce
from typing import Any, Self
from weakref import WeakKeyDictionary

import jax
import numpy as np

from amsapr import pyramid
from amsapr.data.calibration import log_softmax
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.learners.multiscale import evidence, reliance, signals
from amsapr.learners.multiscale.features import Features, trimmed
from amsapr.learners.multiscale.long_cases import as_windows
from amsapr.learners.multiscale.marks import marks, tested_marks
from amsapr.learners.multiscale.symbols import SymbolBank
from amsapr.learners.multiscale.symbols.motifs import Alphabet, Motifs
from amsapr.pyramid import forward, head, windows
from amsapr.pyramid.batching import batch_size, compiled, in_batches, on_every_device
from amsapr.pyramid.params import Stage, Templates

_FIGURES = ("scale_probabilities", "scale_contributions", "channel_contributions")
# A model goes to the devices once. Kept in the scorer, the copy would be pickled with it.
_PREPARED: WeakKeyDictionary[pyramid.Params, forward.Pruned] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class PyramidScorer:
    """The parameters of `pyramid.apply`, and what the fit found on held-out cases.

    Attributes:
        words: For symbols, what stands in for the parameters' bank.
        motifs: For symbols, what stands in for their stage.
        strength: APR's λ.
        at_once: As for `pyramid.apply`.
        network_share: The trained stage's part in the logits.
        scale_contributions, channel_contributions: The share of the held-out squared error that
            each removes. Either sums to the share that the model removes. None if not known.
    """

    params: pyramid.Params
    words: SymbolBank | None
    scale_probabilities: np.ndarray
    strength: float
    scale_contributions: np.ndarray | None = None
    channel_contributions: np.ndarray | None = None
    network_share: float = 0.0
    at_once: int | None = None
    motifs: Motifs | None = None

    @property
    def features(self) -> Features:
        bank = self.words or self.params.bank
        assert bank is not None
        return Features(bank)

    @property
    def scales(self) -> np.ndarray:
        return self.features.scales

    def one_at_a_time(self) -> Self:
        """The same scorer, for cases that arrive singly."""
        return replace(self, at_once=1)

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        if self.words:
            return log_softmax(self._of_words(data))
        data, scores = trimmed(data), np.empty((len(data), len(self.params.head.bias)))
        if self.params not in _PREPARED:
            _PREPARED[self.params] = forward.prepared(self.params)
        apply = partial(forward.apply_prepared, self.params.bank, _PREPARED[self.params])
        for batch in signals.batches(data, self.params.longest):
            x = signals.padded(data[batch])
            scores[batch] = apply(x, data.lengths[batch], at_once=self.at_once)
        return log_softmax(scores)  # in float64, they sum to 1 exactly enough for any check

    def _of_words(self, data: Sequences) -> np.ndarray:
        cut, case, _ = as_windows(data, self.params.longest)
        logits = np.empty((len(cut), len(self.params.head.bias)))
        on_device = on_every_device(self.params.head)
        for batch, scales in self.features.in_batches(cut):
            features = np.concatenate(scales, axis=1)
            size = batch_size(len(batch))
            logits[batch] = in_batches(_head_logits, on_device, features, size=size)
        if self.motifs:
            logits += self.motifs.logits(cut)
        counts = np.bincount(case)
        firsts = np.cumsum(counts) - counts
        for first, count in zip(firsts[counts > 1], counts[counts > 1], strict=True):
            index = np.arange(1 << int(count).bit_length())  # a few shapes serve any length
            own = logits[first + index % count].astype(np.float32)
            logits[first] = _pool(own, index < count, self.params.sharpness)
        return logits[firsts]

    def stretch_scores(self, data: Sequences, target: int = 1) -> list[np.ndarray]:
        """For each case, `[time, channels]`: what every step adds to the logit of a class."""
        return list(evidence.heat(self.params, self.features, data, target, motifs=self.motifs))

    def evidence(self, data: Sequences, target: int = 1) -> list[list[Span]]:
        heats = evidence.heat(self.params, self.features, data, target, self.at_once, self.motifs)
        if self.words:
            return list(map(marks, heats))
        return list(tested_marks(heats, data, self.log_probabilities, target))

    def used_channels(self, channels: tuple[str, ...] | None) -> set[int]:
        return reliance.used_channels(self.params)

    def dump(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        params = self.params
        about_bank, bank = self.words.dump() if self.words else ({}, params.bank)
        motifs = asdict(self.motifs) if self.motifs else {}
        alphabet = motifs.pop("alphabet", None)
        arrays = _named(
            {"head": params.head, "bank": bank, "stage": params.stage, "motifs": motifs}
        )
        settings = {
            "bank": about_bank,
            "alphabet": alphabet,
            "strength": self.strength,
            "sharpness": float(params.sharpness),
            "longest": params.longest,
            "network_share": self.network_share,
            "stage": params.stage
            and {"window": params.stage.window, "scales": params.stage.scales},
        }
        figures = {name: getattr(self, name) for name in _FIGURES}
        return settings | {k: v.tolist() for k, v in figures.items() if v is not None}, arrays

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        tree = _nested(arrays)
        words = SymbolBank.restore(settings["bank"], tree["bank"]) if settings["bank"] else None
        bank = dict(tree["bank"])
        if "templates" in bank:
            bank["templates"] = Templates(**bank["templates"])
        about = settings["stage"]
        params = pyramid.Params(
            None if words else pyramid.Bank(**bank),
            pyramid.Head(**tree["head"]),
            np.array(settings["sharpness"], np.float32),
            settings["longest"],
            about and Stage(**tree["stage"], window=about["window"], scales=tuple(about["scales"])),
        )
        figures: dict[str, Any] = {
            name: np.array(settings[name]) for name in _FIGURES if name in settings
        }
        numbers = {name: settings[name] for name in ("strength", "network_share")}
        alphabet = settings.get("alphabet")
        motifs = alphabet and Motifs(Alphabet(**alphabet), **tree["motifs"])
        return cls(params, words, motifs=motifs, **numbers, **figures)


_pool = jax.jit(windows.pool)


@compiled
def _head_logits(parameters: pyramid.Head, features: jax.Array) -> jax.Array:
    return head.logits(parameters, features.T)


def _nested(arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name, array in arrays.items():
        *path, last = name.split(".")
        reduce(lambda node, key: node.setdefault(key, {}), path, tree)[last] = array
    return tree


def _named(tree: Any) -> dict[str, np.ndarray]:
    leaves = jax.tree.leaves_with_path(tree)
    return {jax.tree_util.keystr(k, simple=True, separator="."): np.asarray(v) for k, v in leaves}
