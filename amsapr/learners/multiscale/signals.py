"""Ragged signals, perhaps on disk, as the padded arrays that the pyramid takes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr import pyramid
from amsapr.data.moments import centre_and_spread
from amsapr.data.sequences import Sequences
from amsapr.pyramid import bank as banks
from amsapr.pyramid import filters, forward, pooling, profile, spectrum, templates, windows
from amsapr.pyramid.batch import MOST_ROWS
from amsapr.pyramid.batching import batch_size, case_size
from amsapr.pyramid.params import Templates

_VALUES_AT_ONCE = 1 << 25
_SAMPLED_VALUES, _SAMPLED_CASES = 1 << 21, 64
_OCTAVES_TOGETHER = 4


def padded(data: Sequences) -> np.ndarray:
    """`[cases, longest, channels]`, each case's last row repeated after its end."""
    steps = np.minimum(np.arange(data.lengths.max()), data.lengths[:, None] - 1)
    return data.values[data.starts[:, None] + steps]


def batches(data: Sequences, longest: int | None = None) -> Iterator[np.ndarray]:
    """Indices of cases that share compiled code, few enough to hold at once.

    Given the `longest` training case, those that are scored window by window go apart.
    """
    octaves = np.ceil(np.log2(np.maximum(data.lengths, 1))).astype(int)
    # Padding is skipped, and costs far less than compiling for every length.
    top = octaves.max(initial=0)
    octaves += (top - octaves) % _OCTAVES_TOGETHER
    kinds = 2 * octaves + (longest is not None and data.lengths > windows.longest_whole(longest))
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        shape = 1 << int(kind // 2), data.values.shape[1]
        room, whole = _VALUES_AT_ONCE // case_size(*shape), batch_size(len(alike), *shape)
        size = min(max(room - room % whole, whole), MOST_ROWS)
        yield from np.split(alike, np.arange(size, len(alike), size))


def without_padding(data: Sequences) -> Sequences:
    """Rows of NaN at the end of a case are padding, not part of it."""
    lengths = data.lengths.copy()
    is_padded = np.isnan(data.values[data.starts + lengths - 1]).all(axis=1)
    for index in np.flatnonzero(is_padded).tolist():
        lengths[index] = np.flatnonzero(~np.isnan(data.case(index)).all(axis=1)).max(initial=0) + 1
    return replace(data, lengths=lengths)


def fit_bank(data: Sequences, rng: np.random.Generator) -> pyramid.Bank:
    usual = int(np.quantile(data.lengths, 0.9))
    room = _SAMPLED_VALUES // (data.values.shape[1] * usual)
    sample = data[np.sort(rng.permutation(len(data))[: np.clip(room, 4, _SAMPLED_CASES)])]
    sample = replace(sample, lengths=np.minimum(sample.lengths, usual))
    centre, spread = centre_and_spread(data, rng)
    scales = banks.scale_count(data.lengths)
    x = padded(sample)
    return banks.fit_bank(rng, x, sample.lengths, centre=centre, spread=spread, scales=scales)


def features(bank: pyramid.Bank, data: Sequences) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """Batch by batch, the cases' indices and each scale's `[cases, features]`."""
    for batch in batches(data):
        found = pyramid.features(bank, padded(data[batch]), data.lengths[batch])
        yield batch, list(np.asarray(found).swapaxes(0, 1))


def feature_names(bank: pyramid.Bank, channels: list[str]) -> list[str]:
    """Those of one scale, in order."""
    views = filters.VIEWS[: bank.filters.shape[1] // len(channels)]
    kinds = [make.__name__ + "_steps" * on_steps for make, on_steps in views]
    pooled = [
        f"{channel}.{kind}{number}.{statistic}"
        for statistic in pooling.Statistics._fields
        for kind in kinds
        for channel in channels
        for number in range(filters.FILTERS)
    ]
    parts = [
        f"{channel}.part{part + 1}of{count}.{statistic}"
        for count in profile.SEGMENTS
        for part in range(count)
        for statistic in profile.Statistics._fields
        for channel in channels
    ]
    pairs = zip(*profile.pairs(len(channels)), strict=True)
    names = pooled + parts + [f"{channels[i]}.{channels[j]}.correlation" for i, j in pairs]
    if bank.templates:
        numbers = range(np.prod(bank.templates.shapes.shape[1:3]))
        names += [f"template{n}.{name}" for name in templates.Statistics._fields for n in numbers]
    if bank.noise_floor is not None:
        names += [f"{name}.band{band}" for band in range(spectrum.BANDS) for name in channels]
    return names


def in_groups(bank: pyramid.Bank, x: np.ndarray) -> forward.Groups:
    """One value for each feature of a scale, in the groups' own shapes."""
    groups, start = [], 0
    for shape in forward.shapes(bank):
        size = int(np.prod(shape)) if shape else 0
        groups.append(x[start : (start := start + size)].reshape(shape) if shape else None)
    return forward.Groups(*groups)


def view_channels(bank: pyramid.Bank) -> np.ndarray:
    """`[views, channels]`, one-hot."""
    channels = len(bank.centre)
    return np.eye(channels)[np.arange(bank.filters.shape[1]) % channels]


def template_channels(shapes: Templates, scale: int) -> np.ndarray:
    """`[groups, channels]`: each channel's part in a group of templates."""
    used = np.asarray(shapes.channels[scale]).sum(axis=2)
    return used / used.sum(axis=1, keepdims=True)


def timeless(groups: forward.Groups) -> np.ndarray:
    """`[channels]` sums of the groups that belong to no stretch of time."""
    channels = groups.profile.shape[-1]
    ends = np.concatenate(profile.pairs(channels))
    coupled = np.bincount(ends, np.tile(groups.coupling / 2, 2), channels)
    return coupled if groups.spectrum is None else coupled + groups.spectrum.sum(axis=0)


def by_channel(bank: pyramid.Bank, x: np.ndarray, scale: int) -> np.ndarray:
    """`[channels]` sums of one value for each feature of a scale."""
    groups = in_groups(bank, x)
    total = groups.pooling.sum(axis=(0, 2)) @ view_channels(bank)
    if bank.templates:
        total += groups.templates.sum(axis=(0, 2)) @ template_channels(bank.templates, scale)
    return total + groups.profile.sum(axis=(0, 1)) + timeless(groups)
