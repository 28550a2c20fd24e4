"""Marks lie on the cause, to the sample, in the channel that holds it."""

import numpy as np
import pytest

from amsapr.data.convert import as_sequences
from amsapr.learners.multiscale import edges, marks

STEPS = np.arange(400)


def heat_at(start, stop, *heights):
    return 0.01 + np.outer(np.isin(STEPS, range(start, stop)), heights)


def places(spans):
    return [(span.start, span.stop, span.channel) for span in spans]


def scored(heat, signal, log_odds):
    def log_probabilities(cases):
        return np.array([[0, log_odds(case)] for case in cases])

    return places(*marks.tested_marks(iter([heat]), as_sequences([signal]), log_probabilities, 1))


@pytest.mark.parametrize(("start", "stop"), [(103, 141), (120, 121), (41, 333)])
@pytest.mark.parametrize(("level", "size"), [(0, 1), (1e9, 1), (0, 1e-9)])
def test_edges_move_from_the_blocks_to_the_change(start, stop, level, size):
    signal = np.random.default_rng(0).normal(size=(900, 1))
    signal[start:stop] += 9
    blocks = slice(start - start % 16, stop + -stop % 16)
    assert edges.to_the_sample(level + size * signal, blocks) == slice(start, stop)


def test_a_stretch_that_differs_in_nothing_keeps_the_models_edges():
    signal = np.resize([[1.0], [-1.0]], (400, 1))
    for given in (signal, 0 * signal, np.where(STEPS[:, None] == 7, np.nan, signal)):
        assert edges.to_the_sample(given, slice(96, 144)) == slice(96, 144)


def test_each_channel_and_stretch_that_matters_is_marked():
    heat = heat_at(96, 144, 1, 0.05, 0.6) + heat_at(300, 340, 1.2, 0, 0)
    found = [(round(start, -1), channel) for start, _, channel in places(marks.marks(heat))]
    assert sorted(found) == [(100, 0), (100, 2), (300, 0)]


def test_even_evidence_marks_everything_and_contrary_evidence_nothing():
    assert places(marks.marks(heat_at(96, 144, 0.002))) == [(0, 400, None)]
    assert marks.marks(-heat_at(96, 144, 1)) == marks.marks(np.zeros((0, 1))) == []


def test_marks_are_the_shortest_that_the_score_goes_with():
    signal, heat = np.random.default_rng(0).normal(size=(400, 1)), heat_at(96, 144, 1)
    signal[120] = 30
    assert scored(heat, signal, lambda x: 50.0 * (x.max() > 10)) == [(120, 121, None)]
    # The spike is then only the oddest sample of the stretch that counts.
    ((start, stop, _),) = scored(heat, signal, lambda x: (x == signal)[96:144].sum())
    assert (start, stop) == pytest.approx((96, 144), abs=2)
    # A score that stays, as an irregular rhythm's does, has its evidence everywhere.
    assert scored(heat, signal, lambda x: 50.0) == [(0, 400, None)]


def test_only_a_channel_that_the_model_relies_on_is_unlike_the_training_data(tones):
    model, (case, *_) = tones[0], tones[1].data
    dead = np.float32([case * [0, 1, 1], case * [1, 0, 1]])
    assert model.unlike_training(dead) == [{}, {"vibration": "flat"}]
    assert model.predict_proba(dead[:1]) == pytest.approx(model.predict_proba([case]), abs=0.01)
