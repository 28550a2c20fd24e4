"""The measures that a rule may use, with round lengths and bands, and what each costs to name."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr.data.clock import time_unit
from amsapr.data.sequences import Sequences
from amsapr.learners.rules.search.signals.cuts import roundest
from amsapr.rules.signals import Amount, Band, Measure

_WIDEST = 1 << 14
_SHORTER_CASES = 0.1  # the share of cases that may be too short for the widest stretch
_LOWEST_RATE_IN_HZ = 5.0
_EDGES_AN_OCTAVE = 3
_MOST_OCTAVES = 11
_KIND_BITS = {"value": 2, "mean": 3, "spread": 4, "rise": 4.5, "spike": 4.5}
_KIND_BITS |= {"energy": 5, "energy share": 6.5, "energy ratio": 8}
_WHOLE_SAVING = 1.0
_OTHER_BAND_BITS = 1.5


class MeasureGrid:
    """Lengths double, and band edges are a third of an octave apart.

    The seeds are every other length and whole octaves; `neighbours` leads to the rest.
    """

    def __init__(self, data: Sequences) -> None:
        self._rate, self._longest = data.rate, int(np.quantile(data.lengths, _SHORTER_CASES))
        powers = 1 << np.arange(1, min(self._longest, _WIDEST).bit_length())
        self._lengths = [self._length(int(width)) for width in powers]
        self._three = self._length(3)
        steps = np.arange(_EDGES_AN_OCTAVE * _MOST_OCTAVES + 1)
        self._edges = [self._edge(period) for period in 2 ** (1 + steps / _EDGES_AN_OCTAVE)]
        count, names = data.values.shape[1], data.channels or ()
        unnamed = [None] if count == 1 else [*range(count)]
        self.channels: list = [*names] if len(set(names)) == count else unnamed

    def seeds(self, channel: str | int | None) -> list[Measure]:
        """Those of one band are together, so that it is filtered once."""
        lengths = [*self._lengths[1::2], None]
        measures = [Measure("value", channel), Measure("spike", channel, self._three)]
        measures += [Measure("rise", channel, over) for over in self._lengths[:1]]
        for kind in ("mean", "spread", "rise"):
            measures += [Measure(kind, channel, over) for over in lengths]
        measures += [Measure("spike", channel, over) for over in self._lengths[2:7:2]]
        highs = range(0, len(self._edges) - 1, _EDGES_AN_OCTAVE)
        octaves = [self._band(high, high + _EDGES_AN_OCTAVE) for high in highs]
        for band in octaves:
            fitting = [o for o in self._lengths if self._fits(Measure("energy", channel, o, band))]
            measures += [Measure("energy", channel, o, band) for o in [*fitting[1:6:2], None]]
            measures += [Measure("energy share", channel, o, band) for o in [*fitting[3:4], None]]
        for pair in itertools.combinations(octaves, 2):
            measures.append(Measure("energy ratio", channel, None, *pair))
        return list(filter(self._fits, measures))

    def neighbours(self, measure: Measure) -> list[Measure]:
        lengths = (replace(measure, over=over) for over in self._near_lengths(measure))
        bands = (replace(measure, band=band) for band in self._near_bands(measure.band))
        bases = (replace(measure, base=band) for band in self._near_bands(measure.base))
        return list(filter(self._fits, [*lengths, *bands, *bases]))

    def cost(self, measure: Measure) -> float:
        bits = _KIND_BITS[measure.kind] + math.log2(len(self.channels))
        for band in filter(None, (measure.band, measure.base)):
            high, low = self._places(band)
            bits += _OTHER_BAND_BITS * bool(
                high % _EDGES_AN_OCTAVE or low - high != _EDGES_AN_OCTAVE
            )
        return bits - _WHOLE_SAVING * measure.is_whole

    def _fits(self, measure: Measure) -> bool:
        width = round(measure.over.samples(self._rate)) if measure.over else self._longest
        return measure.fewest_samples(self._rate) <= width <= max(self._longest, 1)

    def _near_lengths(self, measure: Measure) -> list[Amount]:
        if measure.over is None:
            return []
        if measure.over not in self._lengths:
            return self._lengths[1:2]
        index = self._lengths.index(measure.over)
        return self._lengths[max(index - 1, 0) : index] + self._lengths[index + 1 : index + 2]

    def _near_bands(self, band: Band | None) -> Iterator[Band]:
        if band is not None:
            high, low = self._places(band)
            for up, down in ((1, 0), (0, -1), (1, 1), (-1, -1)):
                if 0 <= high + up < low + down < len(self._edges):
                    yield self._band(high + up, low + down)

    def _band(self, high: int, low: int) -> Band:
        """From indices into the edges, which fall in frequency."""
        fast, slow = self._edges[high], self._edges[low]
        return Band(slow, fast) if fast.unit == "Hz" else Band(fast, slow)

    def _places(self, band: Band) -> list[int]:
        return sorted(self._edges.index(edge) for edge in (band.first, band.second))

    def _length(self, width: int) -> Amount:
        if not self._rate:
            return Amount(float(width), "samples")
        slack = max(0.2 * width, 0.4) if width > 4 else 0.4
        return self._time(width - slack, width + slack)

    def _edge(self, period: float) -> Amount:
        if self._rate and self._rate >= _LOWEST_RATE_IN_HZ:
            return Amount(roundest(self._rate / period * 0.93, self._rate / period * 1.07), "Hz")
        return self._time(period * 0.93, period * 1.07)

    def _time(self, fewest: float, most: float) -> Amount:
        """The roundest time between two numbers of samples."""
        if not self._rate:
            return Amount(roundest(fewest, most), "samples")
        unit, seconds = time_unit(most / self._rate)
        if unit == "ms" and fewest / self._rate > 0.1:
            unit, seconds = "s", 1.0
        return Amount(roundest(fewest / self._rate / seconds, most / self._rate / seconds), unit)
