"""From each feature's share of a score to the steps that it came from."""

from collections.abc import Iterator
from operator import itemgetter

import jax
import numpy as np

from amsapr import pyramid
from amsapr.data.sequences import Sequences
from amsapr.learners.multiscale import saliency, signals
from amsapr.learners.multiscale.features import Features, trimmed
from amsapr.learners.multiscale.long_cases import as_windows
from amsapr.learners.multiscale.symbols.motifs import Motifs
from amsapr.pyramid import head
from amsapr.pyramid.batching import compiled, in_batches, on_every_device
from amsapr.pyramid.blocks import block_features
from amsapr.pyramid.forward import Groups
from amsapr.pyramid.levels import BLOCK
from amsapr.pyramid.profile import SEGMENTS

_VALUES_AT_ONCE, _CASES_AT_ONCE = 1 << 16, 32


def heat(
    params: pyramid.Params,
    features: Features,
    data: Sequences,
    target: int,
    at_once: int | None = None,
    motifs: Motifs | None = None,
) -> Iterator[np.ndarray]:
    """For each case, `[time, channels]`: what every step adds to the logit of class `target`.

    `at_once` is as for `pyramid.apply`, whose compiled code is then used again.
    """
    cut, case, offsets = as_windows(trimmed(data), params.longest)
    heats = _window_heats(_towards(params.head, target), features, cut, at_once)
    if params.stage:
        heats = map(np.add, heats, saliency.heats(params, cut, target))
    if motifs:
        one = motifs.mixed(saliency.towards(np.eye(len(motifs.bias)), target))
        heats = map(np.add, heats, (one.locate(cut[i]) for i in range(len(cut))))
    channels = 1 if data.is_symbolic else data.values.shape[1]
    by_case = np.split(offsets, np.flatnonzero(np.diff(case)) + 1)
    for length, starts in zip(data.lengths, by_case, strict=True):
        total, covered = np.zeros((length, channels)), np.zeros((length, 1))
        for start, local in zip(starts, heats, strict=False):
            total[start : start + len(local)] += local
            covered[start : start + len(local)] += 1
        yield total / np.maximum(covered, 1)


def _towards(full: pyramid.Head, target: int) -> pyramid.Head:
    """The head of one class's logit."""
    weights = saliency.towards(np.asarray(full.weights), target)
    one = full._replace(weights=weights, bias=full.bias[:1])
    return on_every_device(one)


def _window_heats(
    one: pyramid.Head, features: Features, cut: Sequences, at_once: int | None
) -> Iterator[np.ndarray]:
    values = cut.lengths.max() * cut.values.shape[1]
    size = int(np.clip(_VALUES_AT_ONCE // (values + 1), 1, _CASES_AT_ONCE))
    bank = features.bank
    for first in range(0, len(cut), size):
        some = cut[first : first + size]
        if isinstance(bank, pyramid.Bank):
            yield from _of_signals(one, bank, some, size, at_once)
            continue
        scales = features(some)
        raw, ends = np.hstack(scales), np.cumsum([x.shape[1] for x in scales])[:-1]
        shares = in_batches(compiled(head.shares), one, raw, size=size)
        yield from (bank.locate(some[i], np.split(x, ends)) for i, x in enumerate(shares))


def _of_signals(
    one: pyramid.Head, bank: pyramid.Bank, cases: Sequences, size: int, at_once: int | None
) -> Iterator[np.ndarray]:
    x = signals.padded(cases)
    blocks = block_features(bank, x, cases.lengths)
    raw = np.asarray(pyramid.features(bank, x, cases.lengths, at_once=at_once))
    flat = raw.reshape(len(raw), -1)
    shares = in_batches(compiled(head.shares), one, flat, size=size).reshape(raw.shape)
    sides = np.sign(np.nan_to_num(flat - np.asarray(one.centre))).reshape(raw.shape)
    for case, length in enumerate(cases.lengths.tolist()):
        heat = np.zeros((length, x.shape[2]))
        for level, local in enumerate(jax.tree.map(itemgetter(case), blocks)):
            heat += _locate(bank, shares[case, level], sides[case, level], local, length, level)
        yield heat


def _locate(
    bank: pyramid.Bank,
    shares: np.ndarray,
    sides: np.ndarray,
    local: Groups,
    length: int,
    level: int,
) -> np.ndarray:
    """Spreads the shares of one scale's features over `[length, channels]`.

    A pooled feature's share goes to blocks by the square of how far they stand out towards its
    side of the training mean. A profile's goes to its own part of the series.
    """
    share, side = signals.in_groups(bank, shares), signals.in_groups(bank, sides)
    block = np.arange(length) // (BLOCK << level)
    sizes = np.bincount(block)
    full = sizes / (BLOCK << level)
    by_block = _to_blocks(share.pooling, side.pooling, local.pooling, full) @ signals.view_channels(
        bank
    )
    if bank.templates:
        by_group = _to_blocks(share.templates, side.templates, local.templates, full)
        by_block += by_group @ signals.template_channels(bank.templates, level)
    by_part = _to_finest_parts(share.profile.sum(axis=1))
    part = np.arange(length) * SEGMENTS[0] // length
    own = by_part[part] / np.bincount(part)[part, None]
    # A case shorter than the finest parts leaves some of them without a step.
    rest = signals.timeless(share) + by_part.sum(axis=0) - own.sum(axis=0)
    return (by_block / sizes[:, None])[block] + own + rest / length


def _to_blocks(
    shares: np.ndarray, sides: np.ndarray, local: np.ndarray, full: np.ndarray
) -> np.ndarray:
    """`[statistics, views, n] -> [blocks, views]`, by the same features of each block."""
    # A last block of a few samples is an outlier by nature, so it pulls only as it is full.
    full = full[:, None, None, None]
    pull = _standardised(local[: len(full)]) * sides
    weights = full * (np.square(np.maximum(pull * full, 0)) + 1e-3)
    return np.einsum("bsvf,svf->bv", weights / weights.sum(axis=0), shares)


def _to_finest_parts(shares: np.ndarray) -> np.ndarray:
    """`[sum(SEGMENTS), channels] -> [SEGMENTS[0], channels]`."""
    total = np.zeros((SEGMENTS[0], shares.shape[1]))
    for parts in np.split(shares, np.cumsum(SEGMENTS)[:-1]):
        each = SEGMENTS[0] // len(parts)
        total += np.repeat(parts / each, each, axis=0)
    return total


def _standardised(x: np.ndarray) -> np.ndarray:
    """Along the first axis, with zero for what is unknown."""
    known = ~np.isnan(x)
    count = np.maximum(known.sum(axis=0, dtype=np.float32), 1)
    centred = np.where(known, x - np.where(known, x, 0).sum(axis=0) / count, 0)
    return centred / (np.sqrt(np.square(centred).sum(axis=0) / count) + 1e-4)
