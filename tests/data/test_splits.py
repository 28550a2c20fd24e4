from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from amsapr.data.convert import as_sequences
from amsapr.data.sequences import Sequences
from amsapr.data.splits import folds
from amsapr.data.units import unit_counts, with_units
from amsapr.data.validation import validation_folds


def windows(length, incidents, *, window=50, step=10, recordings=1):
    """Windows of noise recordings, and whether each one's middle lies in an incident."""
    positions = np.tile(np.arange(0, length - window + 1, step), recordings)
    source = np.repeat(np.arange(recordings), len(positions) // recordings)
    data = Sequences(
        values=np.random.default_rng(0).normal(size=(length * recordings, 1)),
        starts=positions + source * length,
        lengths=np.full(len(positions), window),
        positions=positions,
        sources=source.astype(str),
        windowed=True,
    )
    middle = positions + window // 2
    return data, np.any([(a <= middle) & (middle < b) for a, b in incidents], axis=0)


def noise(cases):
    return as_sequences(np.random.default_rng(0).normal(size=(cases, 3)))


def fold_of(pairs):
    held = np.concatenate([held for _, held in pairs])
    assert sorted(held) == list(range(len(held)))
    return np.repeat(np.arange(len(pairs)), [len(held) for _, held in pairs])[np.argsort(held)]


@given(
    st.lists(st.tuples(st.text("ab", max_size=5), st.integers(0, 30), st.booleans()), min_size=2),
    st.integers(2, 6),
)
def test_neither_a_group_nor_a_duplicate_is_on_both_sides(rows, count):
    texts, groups, is_positive = (np.array(column) for column in zip(*rows, strict=True))
    pairs = folds(replace(as_sequences(texts), groups=groups), is_positive, count, seed=0)
    assert fold_of(pairs).max() < count
    has_many_groups = unit_counts(groups, is_positive).max() >= 4  # see test_units for those
    for train, held in pairs:
        assert len(train) + len(held) == len(rows)
        assert has_many_groups or not set(texts[train]) & set(texts[held])
        assert not set(groups[train]) & set(groups[held])


def test_each_class_is_dealt_evenly():
    for cases in (53, 5003):
        is_positive = np.arange(cases) % 3 == 0
        fold = fold_of(folds(noise(cases), is_positive, 5, seed=0))
        assert np.ptp(np.bincount(fold[is_positive])) <= 1
        assert np.ptp(np.bincount(fold[~is_positive])) <= 1


def test_uneven_groups_are_balanced():
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(40), rng.integers(1, 60, 40))
    is_positive = rng.random(len(groups)) < rng.random(40)[groups] ** 3
    fold = fold_of(folds(replace(noise(len(groups)), groups=groups), is_positive, 4, seed=0))
    for mask in (is_positive, ~is_positive):
        np.testing.assert_allclose(np.bincount(fold[mask]) / mask.sum(), 0.25, atol=0.03)


def test_three_positives_give_three_folds():
    is_positive = np.arange(100) < 3
    pairs = folds(noise(100), is_positive, 5, seed=0)
    assert [is_positive[held].sum() for _, held in pairs] == [1, 1, 1]


def test_the_seed_decides_the_folds():
    data, is_positive = noise(60), np.arange(60) < 20
    first, again, other = (fold_of(folds(data, is_positive, 3, seed=s)) for s in (0, 0, 1))
    assert (first == again).all() and (first != other).any()


@given(
    st.lists(st.tuples(st.integers(0, 2900), st.integers(10, 600)), min_size=1, max_size=4),
    st.sampled_from([7, 25, 50, 80]),
    st.integers(1, 5),
)
def test_no_raw_sample_is_on_both_sides(incidents, step, recordings):
    spans = [(start, start + length) for start, length in incidents]
    data, is_positive = windows(3000, spans, step=step, recordings=recordings)
    pairs = folds(data, is_positive, 5, seed=0)
    assert len(fold_of(pairs)) == len(data)
    for train, held in pairs:
        assert not set(data[train].rows()) & set(data[held].rows())


def test_incidents_stay_whole_with_a_gap_around_them():
    incidents = [(500, 700), (2000, 2100), (4000, 4400)]
    data, is_positive = windows(6000, incidents)
    pairs = folds(data, is_positive, 5, seed=0)
    counts = sorted(is_positive[held].sum() for _, held in pairs)
    assert counts == [10, 20, 40]
    for train, held in pairs:
        assert np.abs(data.positions[train][:, None] - data.positions[held]).min() >= 2 * 50
        assert len(train) > 0.4 * len(data)


def test_a_lone_incident_is_one_unit_and_is_cut_only_for_a_learners_own_choices():
    data, is_positive = windows(3000, [(1000, 1500)])
    assert len(set(with_units(data, is_positive).units[is_positive])) == 1
    pairs = validation_folds(data, is_positive, 5, seed=0)
    assert len(pairs) >= 2
    assert all(0 < is_positive[side].mean() < 1 for pair in pairs for side in pair)


def test_many_recordings_stay_whole_and_a_copy_goes_with_its_original():
    data, is_positive = windows(500, [(200, 300)], recordings=6)
    data.values[500:1000] = data.values[:500]
    unit = with_units(data, is_positive).units.reshape(6, -1)
    assert (unit == np.array([0, 0, 1, 2, 3, 4])[:, None]).all()


def test_many_classes_are_dealt_evenly_and_a_rare_one_costs_no_fold():
    for cases in (70, 7000):
        y = np.r_[np.arange(cases) % 7 // 2, 4, 4]
        fold = fold_of(folds(noise(len(y)), y, 5, seed=0))
        assert all(np.ptp(np.bincount(fold[y == k], minlength=5)) <= 1 for k in range(5))


def test_only_the_class_that_lies_in_one_group_is_split_for_a_learner():
    y, groups = np.arange(90) // 30, np.r_[np.arange(60) // 5, np.full(30, 99)]
    for train, held in validation_folds(replace(noise(90), groups=groups), y, 3, seed=0):
        assert set(y[train]) == {0, 1, 2} and not set(train) & set(held)
        assert set(groups[train]) & set(groups[held]) == {99}


def test_labels_that_change_from_window_to_window_leave_enough_to_train_on():
    data, _ = windows(6000, [(0, 1)])
    y = np.random.default_rng(0).integers(3, size=len(data))
    for train, held in folds(data, y, 5, seed=0):
        assert len(train) > 0.6 * len(data)
        assert not set(data[train].rows()) & set(data[held].rows())
