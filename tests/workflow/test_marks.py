"""Marks lie on the cause, to the sample, in the channel that holds it."""

import numpy as np
import pytest

from amsapr.learners.multiscale.marks import marks

STEPS = np.arange(400)


def heat_at(start, stop, *heights):
    return 0.01 + np.outer(np.isin(STEPS, range(start, stop)), heights)


def places(spans):
    return [(span.start, span.stop, span.channel) for span in spans]


@pytest.mark.parametrize(("start", "stop"), [(103, 141), (120, 121)])
@pytest.mark.parametrize(("level", "size"), [(0, 1), (1e9, 1), (0, 1e-9)])
def test_edges_move_from_the_blocks_to_the_change(start, stop, level, size):
    signal = np.random.default_rng(0).normal(size=(400, 2))
    signal[start:stop, 1] += 9
    assert places(marks(heat_at(96, 144, 0, 1), level + size * signal)) == [(start, stop, 1)]


def test_a_stretch_that_differs_in_nothing_keeps_the_models_edges():
    signal = np.resize([[1.0], [-1.0]], (400, 1))
    for given in (signal, 0 * signal, np.where(STEPS[:, None] == 7, np.nan, signal)):
        ((start, stop, _),) = places(marks(heat_at(96, 144, 1), given))
        assert (start, stop) == pytest.approx((96, 144), abs=2)


def test_each_channel_and_stretch_that_matters_is_marked():
    heat = heat_at(96, 144, 1, 0.05, 0.6) + heat_at(300, 340, 1.2, 0, 0)
    found = [(round(start, -1), channel) for start, _, channel in places(marks(heat))]
    assert sorted(found) == [(100, 0), (100, 2), (300, 0)]


def test_even_evidence_marks_everything_and_contrary_evidence_nothing():
    assert places(marks(heat_at(96, 144, 0.002))) == [(0, 400, None)]
    assert marks(-heat_at(96, 144, 1)) == marks(np.zeros((0, 1))) == []


def test_evidence_in_every_beat_marks_the_whole_rhythm():
    heat = 1 + 3.0 * (np.arange(3000) % 100 < 30)[:, None]
    assert places(marks(heat)) == [(0, 3000, None)]
