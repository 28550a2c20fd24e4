"""Finished cases as they would have been seen while they ran."""

from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError

_PREFIXES_PER_CASE = 3
_ENOUGH_PREFIXES = 30_000


def running_prefixes(data: Sequences, occurs: np.ndarray) -> Sequences:
    """Prefixes of the cases, with the same class shares at every length.

    The prefixes of one length are drawn evenly from the cases that were still running then, so
    neither the length nor the place of the cut hints at what came next. They share `data`'s
    buffer, and those of one case are in one group.

    Args:
        data: Labelled cases; those in which the event occurs are already cut before it.
        occurs: `[cases]`, true for those. The last step of any other ends it, and is never shown.
    """
    longest = data.lengths - ~occurs
    y = np.unique(occurs if data.labels is None else data.labels, return_inverse=True)[1]
    members = [np.flatnonzero((y == k) & (longest > 0)) for k in range(y.max() + 1)]
    members = [cases[np.argsort(-longest[cases], kind="stable")] for cases in members if len(cases)]
    if len(members) < min(2, y.max() + 1):
        raise InputError(
            "nothing can be predicted while the cases run: in one class, every case has ended or "
            "met the event after its first step"
        )
    lengths = np.arange(1, min(longest[cases[0]] for cases in members) + 1)
    running = np.stack([np.searchsorted(-longest[cases], -lengths, "right") for cases in members])
    rng = np.random.default_rng(0)
    drawn = [
        (case, length)
        for cases, counts, quotas in zip(members, running, _quotas(running), strict=True)
        for length, count, quota in zip(lengths, counts, quotas, strict=True)
        for case in cases[rng.choice(count, min(quota, count), replace=False)]
    ]
    case, length = np.array(sorted(drawn), np.int64).T
    names = np.array([data.name(index) for index in range(len(data))], object)
    groups = names.astype(str) if data.groups is None else data.groups
    ids = names[case] + "@" + length.astype(str).astype(object)
    return replace(data[case], lengths=length, ids=ids, groups=groups[case], units=None)


def _quotas(running: np.ndarray) -> np.ndarray:
    """How many prefixes to draw, given how many cases are `running`; both `[classes, lengths]`."""
    cases = running[:, :1]
    # At each length, the class that has lost the largest share of its cases sets the pace.
    wanted = cases * (running / cases).min(axis=0)
    total = max(cases.sum(), min(_PREFIXES_PER_CASE * cases.sum(), _ENOUGH_PREFIXES))
    wanted *= min(1, total / wanted.sum())
    return np.diff(np.round(wanted.cumsum(axis=1)), prepend=0).astype(np.int64)
