"""The usual level and size of signals, and the values that only stand for a missing one."""

from dataclasses import replace

import numpy as np

from amsapr.data.buffer import blocks, gathered
from amsapr.data.sequences import Sequences

# Instruments and file formats write 9.9e37, 9.97e36, 1e20 or -3.4e38 for "no reading".
FILL = 1e19
_STRETCHES, _STRETCH = 256, 64
_WILD = 1e6  # times the usual deviation


def without_fill_values(data: Sequences) -> Sequences:
    """`data` with NaN for each fill value. It is copied only if some values are that large.

    A channel whose usual readings are that large has no fill values, and nor is infinity one.
    """
    values = data.values
    if values.dtype.kind != "f" or values.dtype.itemsize < 4 or not values.size:
        return data
    if max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None)) < FILL:
        return data
    centre, spread = centre_and_spread(data, np.random.default_rng(0))
    limit = np.maximum(FILL, _WILD * (np.abs(centre) + spread))

    def masked(rows: np.ndarray) -> np.ndarray:
        return np.where(np.isfinite(rows) & (np.abs(rows) >= limit), np.nan, rows)

    return replace(data, values=gathered(masked(values[block]) for block in blocks(values)))


def centre_and_spread(data: Sequences, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's median and mean deviation from it, in float64, wild values left out.

    They come from stretches at random places, so that data on disk is barely read.
    """
    cases = rng.integers(len(data), size=(_STRETCHES, 1))
    lengths = data.lengths[cases]
    steps = (rng.integers(lengths) + np.arange(_STRETCH)) % lengths
    values = data.values[(data.starts[cases] + steps).ravel()].astype(np.float64)
    centres, spreads = zip(*map(_moments, values.T), strict=True)
    return np.array(centres), np.array(spreads)


def _moments(values: np.ndarray) -> tuple[float, float]:
    values = values[np.isfinite(values)]
    is_reading = np.abs(values) < FILL
    values = values[is_reading] if is_reading.any() else values
    centre = float(np.median(values)) if len(values) else 0.0
    deviations = np.abs(values[values != centre] - centre)
    if not len(deviations):
        return centre, 1.0
    is_tame = deviations <= _WILD * np.median(deviations)
    return centre, float(deviations[is_tame].sum() / len(values))
