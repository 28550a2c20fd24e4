"""Fits the bank to some signals, without their labels. This is done once, on the host."""

import numpy as np

from amsapr import scaling
from amsapr.pyramid import filters, inputs, levels, spectrum, templates
from amsapr.pyramid.filters import FILTERS, VIEWS, WIDTH
from amsapr.pyramid.params import Bank, Templates

_PATCHES = 2000
_MOST_VIEWS = 16  # over all channels, though each gets at least two


def scale_count(lengths: np.ndarray) -> int:
    """Enough scales for all but the longest tenth of the cases."""
    return 1 + max(0, int(np.log2(np.quantile(lengths, 0.9) / levels.SHORTEST)))


def fit_bank(
    rng: np.random.Generator,
    x: np.ndarray,
    lengths: np.ndarray,
    *,
    centre: np.ndarray,
    spread: np.ndarray,
    scales: int,
) -> Bank:
    """Filters scaled to a sample of the signals, `[cases, time, channels]`."""
    channels = len(centre)
    views = VIEWS[: np.clip(_MOST_VIEWS // channels, 2, len(VIEWS))]
    makers = [make for make, _ in views for _ in range(channels)]
    rows = filters.view_rows(len(makers), channels)
    shape = scales, len(rows)
    empty = np.empty((*shape, WIDTH, FILTERS), "f4"), np.empty((*shape, FILTERS), "f4")
    bank = Bank(centre, spread, *empty, noise_floor=np.array(spectrum.FLOOR, "f4"))
    x, lengths = map(np.asarray, inputs.standardised(bank, x, lengths))
    x = np.nan_to_num(x).swapaxes(0, 1)
    values = np.concatenate([x, np.abs(np.diff(x, axis=0, prepend=x[:1]))], axis=2)
    shapes = []
    for scale in range(scales):
        patches, cases = _patches(values, -(-lengths // 2**scale), rng)
        for view, (make, some) in enumerate(zip(makers, patches[rows], strict=True)):
            fitted = filters.fitted(make(some, rng), some, rng)
            bank.filters[scale, view], bank.thresholds[scale, view] = fitted
        shapes.append(templates.draw(patches[:channels], cases, rng))
        values = scaling.halve(values)
    return bank._replace(templates=Templates(*map(np.stack, zip(*shapes, strict=True))))


def _patches(
    values: np.ndarray, lengths: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """From `[time, cases, rows]`, `[rows, count, WIDTH]` around random steps, and their cases."""
    case = np.resize(np.arange(len(lengths)), _PATCHES)[:, None]
    steps = rng.integers(lengths[case]) + np.arange(WIDTH) - WIDTH // 2
    patches = values[np.clip(steps, 0, lengths[case] - 1), case]
    return patches.transpose(2, 0, 1).astype(float), case[:, 0]
