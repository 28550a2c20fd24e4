"""The measures as the manual defines them, one stretch at a time in plain NumPy."""

import numpy as np


def measure(kind, stretch, band=None, base=None):
    """Bands are in cycles a sample."""
    half, third = len(stretch) // 2, len(stretch) // 3
    match kind:
        case "value" | "mean":
            return stretch.mean()
        case "spread":
            return stretch.std()
        case "rise":
            return stretch[-half:].mean() - stretch[:half].mean()
        case "spike":
            return stretch[third:-third].mean() - np.r_[stretch[:third], stretch[-third:]].mean()
        case "fall" | "dip":
            return measure("rise" if kind == "fall" else "spike", -stretch)
        case "energy":
            return np.sqrt(2 * np.mean(np.abs(np.convolve(stretch, taps(*band), "valid")) ** 2))
        case "energy share":
            return measure("energy", stretch, band) ** 2 / stretch.var()
        case "energy ratio":
            return measure("energy", stretch, band) / measure("energy", stretch, base)


def taps(low, high):
    """A triangle shifted to the band's centre, less itself half a period later; gain 1 there."""
    centre, boxcar = (low + high) / 2, np.ones(round(0.886 / (high - low)))
    triangle = np.convolve(boxcar, boxcar)
    wave = triangle * np.exp(2j * np.pi * centre * np.arange(len(triangle)))
    wave = np.convolve(wave, np.r_[1, np.zeros(round(0.5 / centre) - 1), -1])
    return wave / abs(wave @ np.exp(-2j * np.pi * centre * np.arange(len(wave))))


def sliding(kind, case, width, *bands):
    starts = range(len(case) - width + 1)
    return np.array([measure(kind, case[start : start + width], *bands) for start in starts])
