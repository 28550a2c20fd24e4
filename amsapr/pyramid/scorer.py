"""The default model, fitted: a bank of filters, a head and a calibration."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import Any, Self

import jax
import numpy as np

from amsapr.data.calibration import Calibration, two_classes
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.pyramid import head, levels
from amsapr.pyramid.fitting import STRENGTHS, fit_head
from amsapr.pyramid.head import Head
from amsapr.pyramid.signals import SignalBank, without_padding
from amsapr.pyramid.spans import strongest_spans
from amsapr.pyramid.words import WordBank

Bank = SignalBank | WordBank
_CASES_AT_ONCE, _FEATURES_AT_ONCE = 32, 1 << 19
_TOO_LONG = 1.25  # times the longest training case


@dataclass(frozen=True, eq=False)
class PyramidScorer:
    bank: Bank
    head: Head
    scale_probabilities: np.ndarray
    strength: float  # APR's λ
    calibration: Calibration
    longest: int  # training case

    @property
    def scales(self) -> np.ndarray:
        return self.bank.scales

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        return two_classes(self.log_odds(data))

    def log_odds(self, data: Sequences) -> np.ndarray:
        """A case much longer than any in training gets the mean odds of its windows.

        Maxima over the whole of it would grow with its length alone, and a mean of log-odds would
        drown brief evidence.
        """
        windows, owner = self._windows(data)
        scores, on_device = np.empty(len(windows)), jax.device_put(self.head)
        at_once = np.clip(_FEATURES_AT_ONCE // len(self.head.centre), 1, _CASES_AT_ONCE)
        for batch, scales in self.bank.features(windows):
            features = np.concatenate(scales, axis=1)
            lots = levels.equal_lots(len(batch), at_once)
            parts = [head.scores(on_device, features[lot]) for lot in lots]
            scores[batch] = np.concatenate(parts)[: len(batch)]
        counts = np.bincount(owner)
        odds = np.logaddexp.reduceat(self.calibration(scores), np.cumsum(counts) - counts)
        return odds - np.log(counts)

    def stretch_scores(self, data: Sequences) -> list[np.ndarray]:
        """For each case, `[time, channels]`: what every step adds to its log-odds."""
        return [self._heat(data[index]) for index in range(len(data))]

    def evidence(self, data: Sequences, target: int = 1) -> list[list[Span]]:
        return [strongest_spans(self._heat(data[index])) for index in range(len(data))]

    def _heat(self, case: Sequences) -> np.ndarray:
        heat = np.zeros((case.lengths[0], 1 if case.is_symbolic else case.values.shape[1]))
        covered = np.zeros((len(heat), 1))
        windows, _ = self._windows(case)
        for index, start in enumerate(windows.starts - case.starts[0]):
            scales = [x[0] for x in _features(self.bank, windows[index])]
            features, ends = np.concatenate(scales), np.cumsum([len(x) for x in scales])[:-1]
            shares = self.calibration.slope * np.asarray(head.shares(self.head, features))
            sides = np.sign(np.nan_to_num(features - self.head.centre))
            local = self.bank.locate(windows[index], np.split(shares, ends), np.split(sides, ends))
            heat[start : start + len(local)] += local
            covered[start : start + len(local)] += 1
        return heat / np.maximum(covered, 1)

    def _windows(self, data: Sequences) -> tuple[Sequences, np.ndarray]:
        """The cases, very long ones as half-overlapping windows, and the index of each owner."""
        data = data if data.is_symbolic else without_padding(data)
        owner, offsets, lengths = self.cover(data.lengths)
        return replace(data[owner], starts=data.starts[owner] + offsets, lengths=lengths), owner

    def cover(self, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        size = np.where(lengths > _TOO_LONG * self.longest, self.longest, lengths)
        hops = -(-2 * (lengths - size) // np.maximum(size, 1))
        owner = np.repeat(np.arange(len(lengths)), hops + 1)
        hop = np.arange(len(owner)) - (np.cumsum(hops + 1) - hops - 1)[owner]
        return owner, hop * (lengths - size)[owner] // np.maximum(hops, 1)[owner], size[owner]

    def dump(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        bank = {field.name: getattr(self.bank, field.name) for field in fields(self.bank)}
        arrays = {f"bank.{k}": v for k, v in bank.items() if isinstance(v, np.ndarray)}
        arrays |= {f"head.{k}": v for k, v in self.head._asdict().items()}
        settings = {
            "bank": {k: v for k, v in bank.items() if not isinstance(v, np.ndarray)},
            "scale_probabilities": self.scale_probabilities.tolist(),
            "strength": self.strength,
            "calibration": asdict(self.calibration),
            "longest": self.longest,
        }
        return settings, arrays

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        def part(prefix: str) -> dict[str, Any]:
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        kind = WordBank if "vocabulary" in settings["bank"] else SignalBank
        return cls(
            kind(**settings["bank"], **part("bank.")),
            Head(**part("head.")),
            np.array(settings["scale_probabilities"]),
            settings["strength"],
            Calibration(**settings["calibration"]),
            settings["longest"],
        )


def fit(
    data: Sequences,
    is_positive: np.ndarray,
    seed: int,
    *,
    adaptive: bool = True,
    strengths: Sequence[float] = STRENGTHS,
) -> tuple[PyramidScorer, float]:
    """The scorer and its threshold. `adaptive` is AMS; validation picks λ from `strengths`."""
    rng = np.random.default_rng(seed)
    data = data if data.is_symbolic else without_padding(data)
    bank = WordBank.fit(data, rng) if data.is_symbolic else SignalBank.fit(data, rng)
    fitted = fit_head(
        partial(_features, bank), data, is_positive, rng, adaptive=adaptive, strengths=strengths
    )
    longest = max(1, int(data.lengths.max()))
    return PyramidScorer(bank, *fitted, longest), fitted.calibration.threshold


def _features(bank: Bank, data: Sequences) -> list[np.ndarray]:
    """Each scale's `[cases, features]`, in the order of the cases."""
    batches, parts = zip(*bank.features(data), strict=True)
    order = np.argsort(np.concatenate(batches))
    return [np.concatenate(scale)[order] for scale in zip(*parts, strict=True)]
