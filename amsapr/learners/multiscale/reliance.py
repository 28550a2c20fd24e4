"""The channels that the default model relies on, whose failure would change its answers."""

import numpy as np

from amsapr import pyramid
from amsapr.learners.multiscale import signals

_NEGLIGIBLE = 0.02  # of a class's squared weights; a score moves by about this share of its spread


def used_channels(params: pyramid.Params) -> set[int]:
    """All but those that, even together, hold a negligible part of every class's weights."""
    if (bank := params.bank) is None:
        return set()
    if params.stage:  # a network mixes all its inputs
        return set(range(len(bank.centre)))
    used = set()
    for squares in np.square(params.head.weights).sum(axis=0).T:
        by_scale = enumerate(squares.reshape(len(bank.filters), -1))
        shares = np.sum([signals.by_channel(bank, x, scale) for scale, x in by_scale], axis=0)
        order = np.argsort(shares)
        used.update(order[np.cumsum(shares[order]) > _NEGLIGIBLE * shares.sum()].tolist())
    return used
