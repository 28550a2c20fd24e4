"""All the features of symbol sequences, scale by scale."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.learners.multiscale.symbols.measures import Measures
from amsapr.learners.multiscale.symbols.profiles import Profiles
from amsapr.learners.multiscale.symbols.summary import Summary
from amsapr.learners.multiscale.symbols.words import WIDTHS, WordBank, chain_lengths

WHOLE_CASE = 0  # the summary's scale
_STEPS_AT_ONCE, _CASES_AT_ONCE, _SAMPLED_STEPS = 1 << 18, 512, 1 << 19
_MEASURED_CASES = 4096
_NARROWEST_PROFILE = 4


@dataclass(frozen=True, eq=False)
class SymbolBank:
    """Nothing in it is chosen by the labels.

    Attributes:
        profiles: For proteins. Their features follow the words of their own width.
        summary: For proteins, and for data with times or attributes. It is a last scale.
    """

    words: WordBank
    profiles: Profiles | None = None
    summary: Summary | None = None

    @classmethod
    def fit(cls, data: Sequences, rng: np.random.Generator) -> Self:
        order = rng.permutation(len(data))
        sample = data[order[: 1 + np.searchsorted(np.cumsum(data.lengths[order]), _SAMPLED_STEPS)]]
        summary = Summary.fit(sample[:_MEASURED_CASES], rng)
        # A profile as wide as a case would come close to remembering it.
        widths = WIDTHS[(WIDTHS >= _NARROWEST_PROFILE) & (np.median(data.lengths) >= 2 * WIDTHS)]
        has_profiles = summary and summary.measures.is_protein and len(widths)
        profiles = Profiles.fit(sample, widths[-1], rng) if has_profiles else None
        is_ragged = bool(np.ptp(chain_lengths(data), axis=0).any())
        return cls(WordBank.fit(sample, is_ragged=is_ragged), profiles, summary)

    @property
    def scales(self) -> np.ndarray:
        return np.append(WIDTHS, WHOLE_CASE) if self.summary else WIDTHS

    @property
    def selectivity(self) -> float:
        """For the head. A word's few occurrences make its F-ratio noisier than a profile's."""
        return 1.0 if self.profiles else 0.5

    def names(self) -> list[list[str]]:
        """Those of each scale's features."""
        names = [[f"word{number}" for number in range(count)] for count in self.words.counts]
        if self.profiles:
            names[self._profile_scale] += [f"profile{n}" for n in range(len(self.profiles))]
        if self.summary:
            names.append([f"summary{number}" for number in range(len(self.summary))])
        return names

    def features(self, data: Sequences) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        """Batch by batch, the cases' indices and each scale's `[cases, features]`."""
        if self.summary:
            self.summary.measures.notify_lacking(data)
        load = np.cumsum(np.maximum(data.lengths, _STEPS_AT_ONCE // _CASES_AT_ONCE))
        cuts = np.flatnonzero(np.diff(load // _STEPS_AT_ONCE)) + 1
        for batch in np.split(np.arange(len(data)), cuts):
            scales = self.words.features(data[batch])
            if self.profiles:
                matches = self.profiles.features(data[batch])
                scales[self._profile_scale] = np.hstack([scales[self._profile_scale], matches])
            if self.summary:
                scales.append(self.summary.features(data[batch]))
            yield batch, scales

    def locate(self, case: Sequences, shares: list[np.ndarray]) -> np.ndarray:
        """Spreads each feature's share over the steps of one case that it read. `[time, 1]`."""
        counts = self.words.counts
        heat = self.words.locate(case, [x[:n] for x, n in zip(shares, counts, strict=False)])
        if self.profiles:
            heat += self.profiles.locate(case, shares[self._profile_scale][-len(self.profiles) :])
        if self.summary:
            heat += shares[-1].sum() / max(len(heat), 1)
        return heat[:, None]

    def dump(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """JSON values, and a tree of arrays."""
        settings = asdict(self.words)
        arrays = {name: settings.pop(name) for name in ("ends", "words")}
        if self.profiles:
            arrays["profiles"] = self.profiles.scores
        if self.summary:
            arrays["summary"] = asdict(self.summary)
            settings["measures"] = arrays["summary"].pop("measures")
        return settings, arrays

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: dict[str, Any]) -> Self:
        parts = settings | arrays
        scores, measures, summary = (
            parts.pop(n, None) for n in ("profiles", "measures", "summary")
        )
        return cls(
            WordBank(**parts),
            None if scores is None else Profiles(scores),
            summary and Summary(Measures(**measures), **summary),
        )

    @property
    def _profile_scale(self) -> int:
        assert self.profiles
        return WIDTHS.tolist().index(self.profiles.width)
