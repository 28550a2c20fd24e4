"""Lining symbol sequences up on what they share.

Letters are indices into an alphabet of `size`; `size` itself stands for any other letter or none.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_SEEDS, _ROUNDS = 8, 25


@dataclass(frozen=True)
class Alignment:
    """`columns` is `[cases, width]` letters. `gain` is bits a case over letters at random."""

    columns: np.ndarray
    gain: float
    reversed_share: float = 0.0


def counts(columns: np.ndarray, size: int) -> np.ndarray:
    """`[width, size]`."""
    return np.stack([np.bincount(column, minlength=size + 1)[:size] for column in columns.T])


def background(letters: np.ndarray, size: int) -> np.ndarray:
    seen = np.bincount(letters.ravel(), minlength=size + 1)[:size] + 1
    return seen / seen.sum()


def information(columns: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """`[width]` bits a case by which each column departs from `usual`, less what chance gives."""
    seen = counts(columns, len(usual))
    shares = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    bits = (seen * np.log2(np.maximum(shares, 1e-12) / usual[None])).sum(axis=1)
    return (bits - (len(usual) - 1) / np.log(2)) / len(columns)


def other_strand(letters: np.ndarray) -> np.ndarray:
    """For the alphabet ACGT."""
    return np.array([3, 2, 1, 0, 4])[letters[..., ::-1]]


def floating(
    letters: np.ndarray, marked: np.ndarray, size: int, width: int, *, both_strands: bool
) -> Alignment:
    """The motif that best explains one window in each case, by expectation-maximisation.

    `letters` and `marked` are `[cases, steps]`. A window must have a mark in its middle half, and
    a case may have no motif. The columns returned reach `width // 2` beyond each end.
    """
    usual, margin = background(letters, size), width // 2
    strands = [(letters, marked)]
    if both_strands:
        strands.append((other_strand(letters), marked[:, ::-1]))
    padding = ((0, 0), (width, width))
    wide = np.hstack([np.pad(row, padding, constant_values=size) for row, _ in strands])
    marks = np.hstack([np.pad(row, padding) for _, row in strands])
    views = sliding_window_view(wide, width + 2 * margin, axis=1)
    middle = slice(margin + width // 4, margin + width - width // 4)
    allowed = sliding_window_view(marks, width + 2 * margin, axis=1)[:, :, middle].any(axis=2)
    case, place = np.nonzero(allowed)
    windows = views[case, place, margin : margin + width]
    posterior, gain = _fitted(windows, case, usual)
    best = np.zeros(allowed.shape)
    best[case, place] = posterior
    found = np.flatnonzero(best.sum(axis=1) > 0.5)
    chosen = best.argmax(axis=1)[found]
    flipped = (chosen >= letters.shape[1] + 2 * width - margin).sum() / max(len(found), 1)
    return Alignment(views[found, chosen], gain, float(flipped))


def _fitted(windows: np.ndarray, case: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, float]:
    """Each window's chance of being its case's motif under the best seed, and the bits gained."""
    size, width = len(usual), windows.shape[1]
    hot = np.eye(size + 1, size, dtype=np.float32)[windows].reshape(len(windows), -1)
    firsts, owner, choices = np.unique(case, True, True, True)[1:]
    weights, prior = _seeds(windows, usual), usual[None, :, None]
    present = np.full((1, weights.shape[1]), 0.5)
    for _ in range(_ROUNDS):
        seen = (hot.T @ weights.astype(np.float32)).reshape(width, size, -1) + prior * size / 2
        log_ratios = np.log(seen / seen.sum(axis=1, keepdims=True) / prior)
        ratios = np.exp(hot @ log_ratios.reshape(width * size, -1).astype(np.float32), dtype=float)
        ratios *= present / choices[owner, None]
        likelihood = np.add.reduceat(ratios, firsts) + 1 - present
        weights = ratios / likelihood[owner]
        present = (weights.sum(axis=0, keepdims=True) / len(firsts)).clip(0.01, 0.99)
    gains = np.log2(likelihood).mean(axis=0)
    return weights[:, gains.argmax()], float(gains.max())


def _seeds(windows: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """`[windows, seeds]`: which windows have one of the most surprising words in their middle."""
    length = min(int(np.clip(np.log(2000) / np.log(len(usual)), 2, 6)), windows.shape[1])
    words = windows[:, (windows.shape[1] - length) // 2 :][:, :length]
    distinct, word, seen = np.unique(words, axis=0, return_inverse=True, return_counts=True)
    expected = len(words) * np.append(usual, 1e6)[distinct].prod(axis=1)
    best = np.argsort(-seen * np.log(seen / expected), kind="stable")[:_SEEDS]
    return word.reshape(-1, 1) == best[None]
