from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import butter, lfilter

from amsapr.data.convert import as_sequences
from amsapr.data.splits import folds
from amsapr.data.units import unit_counts, unit_weights, with_units
from amsapr.errors import Notice
from benchmarks.null_data import DNA, PROTEIN, mutated, string
from tests.data.test_splits import noise, windows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def units_of(X, y=None, **details):
    data = replace(as_sequences(X), **{name: np.array(value) for name, value in details.items()})
    return with_units(data, np.arange(len(data)) % 2 if y is None else y).units


def assert_same_sets(found, expected):
    assert len(set(found)) == len(set(expected)) == len(set(zip(found, expected, strict=True)))


@pytest.mark.parametrize("originals", [20, 700])
@pytest.mark.parametrize(
    "copy",
    [
        lambda X, rng: X.round(4),
        lambda X, rng: X.astype(np.float32) * 3 + 100,
        lambda X, rng: X + rng.normal(0, 0.05, X.shape),
    ],
    ids=["rounded", "rescaled", "noisy"],
)
def test_near_copies_of_signals_are_joined(rng, copy, originals):
    X = rng.normal(size=(originals, 80, 2))
    X[::3, 10:14] = np.nan
    assert_same_sets(units_of(np.vstack([X, copy(X, rng)])), np.tile(np.arange(originals), 2))


def test_hundreds_of_near_copies_of_each_signal_are_joined(rng):
    original = np.repeat(np.arange(12), 300)
    X = rng.normal(size=(12, 50))[original] + rng.normal(0, 0.01, (len(original), 50))
    assert_same_sets(units_of(X, original % 2), original)


@pytest.mark.parametrize("cases", [12, 100, 1200])
def test_signals_that_their_class_makes_alike_stay_apart(rng, cases):
    y, t = np.arange(cases) % 2, np.arange(100)
    noise, phase = rng.normal(size=(cases, 100)), rng.uniform(0, 7, (cases, 1))
    for X in (
        np.sin(t * (0.1 + 0.1 * y[:, None])) + 0.01 * noise,
        np.sin(0.3 * t + phase) + 0.02 * noise,
        noise.cumsum(axis=1),
        noise + 1e9,
        (noise > 2).astype(int) + np.arange(cases)[:, None],
    ):
        assert len(set(units_of(X, y))) >= 0.995 * cases


def test_clean_tones_are_not_taken_for_windows_of_one_recording(rng):
    X = np.sin(np.arange(64) + rng.uniform(0, 7, (200, 1)))
    assert with_units(as_sequences(X), np.arange(200) % 2).timeline is None


@pytest.mark.parametrize(
    ("letters", "length", "changes", "indels"),
    [(DNA, 16, 1, 0), (DNA, 200, 20, 3), (PROTEIN, 15, 1, 0), (PROTEIN, 120, 36, 3)],
)
def test_families_of_sequences_are_joined(rng, letters, length, changes, indels):
    ancestors = [string(rng, letters, length) for _ in range(20)]
    texts = ancestors + [mutated(rng, text, letters, changes, indels) for text in ancestors * 5]
    assert_same_sets(units_of(texts), np.arange(120) % 20)


def test_dna_is_joined_with_its_other_strand(rng):
    texts = [string(rng, DNA, 50) for _ in range(30)]
    others = [text[::-1].translate(str.maketrans("ACGT", "TGCA")) for text in texts]
    assert_same_sets(units_of(texts + others), np.arange(60) % 30)


def test_sequences_that_their_class_makes_alike_stay_apart(rng):
    motifs, gene = [string(rng, DNA, 14) for _ in range(4)], string(rng, PROTEIN, 90)
    flanked = [string(rng, DNA, 20) + motif + string(rng, DNA, 20) for motif in motifs * 100]
    long_motif = [string(rng, PROTEIN, 5) + gene[:20] + string(rng, PROTEIN, 5) for _ in range(200)]
    variants = list({mutated(rng, gene, PROTEIN, 3) for _ in range(300)})
    for texts in (flanked, long_motif, variants):
        assert len(set(units_of(texts))) >= 0.99 * len(texts)


@pytest.mark.parametrize("kind", ["raw", "standardised", "whole numbers", "symbols"])
@pytest.mark.parametrize("stride", [1, 8, 32])
def test_rows_that_overlap_are_put_back_in_time_and_split_with_a_gap(rng, kind, stride):
    steps = rng.normal(size=64 + 399 * stride)
    recording = (steps * 20).astype(int).cumsum() if kind == "whole numbers" else steps.cumsum()
    first = rng.permutation(400) * stride
    X = sliding_window_view(recording, 64)[first]
    if kind == "standardised":
        X = ((X - X.mean(1, keepdims=True)) / X.std(1, keepdims=True)).astype(np.float32)
    if kind == "symbols":
        text = string(rng, DNA, len(steps))
        X = [text[start : start + 64] for start in first]
    y = first // (40 * stride) % 2
    with pytest.warns(Notice, match="overlapping windows"):
        data = with_units(as_sequences(X), y)
    assert (data.timeline == first).all()
    for train, held in folds(data, y, 5, seed=0):
        assert np.abs(first[train][:, None] - first[held]).min(initial=64) >= 64


def test_rows_that_overlap_are_found_when_very_smooth_or_coarsely_rounded(rng):
    steps = rng.normal(size=1656)
    smooth = sliding_window_view(lfilter(*butter(8, 0.05), steps), 64)[::8]
    walks = sliding_window_view(steps.cumsum(), 64)[::8]
    for X in (smooth, (walks / walks.std(axis=1, keepdims=True)).round(2)):
        assert len(set(units_of(X, np.arange(200) // 10 % 2))) < 10


def test_independent_rows_of_few_values_are_not_taken_for_windows(rng):
    for X in (rng.integers(2, size=(500, 60)), rng.choice([-1, 1], (500, 64)).cumsum(axis=1)):
        assert len(set(units_of(X))) == 500


@pytest.mark.parametrize(("has_habits", "count"), [(False, 8 * 5), (True, 8)])
def test_chains_of_symbols_count_by_their_length_unless_each_has_its_own_make_up(
    rng, has_habits, count
):
    shares = rng.dirichlet(np.full(8, 3 if has_habits else 1e6), 8)
    texts = ["".join(rng.choice(list("abcdefgh"), 190, p=p)) for p in shares]
    X = [text[start : start + 32] for text in texts for start in range(0, 160, 8)]
    assert len(set(units_of(X, np.arange(160) // 80))) == count


@pytest.mark.parametrize("is_symbolic", [False, True])
def test_plain_cases_that_every_group_has_do_not_tie_the_groups_together(rng, is_symbolic):
    X = [string(rng, DNA, 60) if is_symbolic else rng.normal(size=60) for _ in range(60)]
    X[::5] = ["AC" if is_symbolic else np.zeros(60)] * 12
    X[59] = X[1]
    group = np.arange(60) // 5
    assert_same_sets(units_of(X, group % 2, groups=group), group % 11)


@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(1, 70), st.integers(0, 9), st.integers(0, 2)),
        min_size=1,
        max_size=40,
    ),
    st.sampled_from(["dna", "tokens", "int8", "float16", "huge", "gaps"]),
    st.booleans(),
    st.booleans(),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_cuts_of_one_source_get_units_and_folds(cuts, kind, is_even, is_grouped):
    rng, (start, length, group, y) = np.random.default_rng(0), np.array(cuts).T
    noise = rng.normal(size=(100, 2))
    source = {
        "dna": string(rng, DNA, 100),
        "tokens": [set(string(rng, "abc", rng.integers(1, 3))) for _ in range(100)],
        "int8": (noise * 40).astype(np.int8),
        "float16": noise.astype(np.float16),
        "huge": noise * 1e30,
        "gaps": np.where(noise > 1, np.nan, noise),
    }[kind]
    length = np.full_like(length, length[0]) if is_even else length
    data = as_sequences([source[9 * a : 9 * a + n] for a, n in zip(start, length, strict=True)])
    data = with_units(replace(data, groups=group if is_grouped else None), y)
    assert not is_grouped or len(set(zip(group, data.units, strict=True))) == len(set(group))
    for train, held in folds(data, y, 3, seed=0):
        assert not set(data.units[train]) & set(data.units[held])


def test_a_trimmed_signal_is_joined_with_the_whole(rng):
    X = list(rng.normal(size=(20, 300)))
    trimmed = [x[start:280] for x, start in zip(X, [0, 7] * 10, strict=True)]
    assert_same_sets(units_of(X + trimmed), np.arange(40) % 20)


def test_long_cases_that_only_open_alike_are_no_duplicates(rng):
    X = np.c_[np.zeros((20, 300)), rng.normal(size=(20, 100))]
    assert_same_sets(units_of(np.vstack([X, X[:2]])), np.arange(22) % 20)


def test_given_groups_are_kept_and_joined_by_near_copies(rng):
    X = rng.normal(size=(40, 50))
    X[39] = X[0].round(3)
    assert_same_sets(units_of(X, groups=np.arange(40) // 4), np.arange(40) // 4 % 9)


@pytest.mark.parametrize(
    ("name", "subjects"),
    [
        ("{label}/subject{subject:02}_clip{clip}.csv", 10),
        ("{label}/clip{clip}-Patient_{subject}.csv", 10),
        ("{label}/sub-{word}_run-{clip}.edf", 10),
        ("{label}/S{subject:03}R{clip:02}.edf", 10),
        ("{label}_{word}_{clip}.npy", 10),
        ("{label}/{clip}_{word}.npy", 10),
        ("{label}/{label}_{number}.csv", 40),
        ("user_bob/{label}/subject{subject}/{number}.csv", 10),
        ("user_{label}_{number}.csv", 40),
        ("{label}/2024_{number}.csv", 40),
        ("{label}/Dog_1_segment_{number}.mat", 40),
    ],
)
def test_files_are_joined_by_the_subject_in_their_names(name, subjects):
    subject, y = np.arange(40) // 4, np.arange(40) // 20
    sources = [
        name.format(
            label="ny"[y[i]], subject=s, word="qrstuvwxyz"[s] * 2, clip=i % 4, number=i % 20
        )
        for i, s in enumerate(subject)
    ]
    assert_same_sets(units_of(noise(40), y, sources=sources), np.arange(40) * subjects // 40)


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ([f"{label}/{number}.log" for label in "ab" for number in range(4)], 8),
        (["a/1.log", "a/2.log", "b/3.log", "b/4.log"], 4),
        (["normal.txt", "abnormal.txt"], 40),
        (["a.train.fa", "a.test.fa", "b.train.fa", "b.test.fa"], 40),
        ([f"{label}/part-0000{number}.csv" for label in "ab" for number in range(4)], 40),
    ],
)
def test_the_lines_of_a_file_are_joined_unless_it_is_a_collection(files, count):
    sources = np.repeat(files, 40 // len(files))
    assert len(set(units_of(noise(40), np.arange(40) // 20, sources=sources))) == count


def test_a_recording_of_one_class_is_one_unit_and_a_rounded_copy_adds_none():
    data, _ = windows(1000, [(0, 1)], recordings=5)
    data.values[4000:] = data.values[3000:4000].round(4)
    y = data.sources == "0"
    assert unit_counts(with_units(data, y).units, y).tolist() == [3, 1]


def test_an_excerpt_of_a_recording_is_laid_on_its_timeline():
    data, _ = windows(1000, [(0, 1)], recordings=3)
    data.values[2000:2700] = data.values[300:1000]
    timeline = with_units(data, data.sources == "1").timeline.reshape(3, -1)
    assert (timeline[2] == timeline[0] + 300).all()
    assert np.abs(timeline[1][:, None] - timeline[[0, 2]].ravel()).min() > 100


def test_groups_that_are_only_the_files_are_joined_by_subject_but_other_groups_stand():
    sources = [f"user{case // 8}_day{case // 4}.log" for case in range(80)]
    assert len(set(units_of(noise(80), sources=sources, groups=sources))) == 10
    assert len(set(units_of(noise(80), sources=sources, groups=np.arange(80) // 2))) == 40


def test_units_are_worked_out_once_and_subsets_carry_them(rng):
    X, y = np.tile(rng.normal(size=(10, 30)), (2, 1)), np.arange(20) % 2
    with pytest.warns(Notice, match="20 cases count as 10 independent ones.*10 duplicates"):
        data = with_units(as_sequences(X), y)
    subset = data[[3, 4, 13]]
    assert with_units(subset, y[[3, 4, 13]]) is subset and subset.units.tolist() == [3, 4, 3]


def test_a_unit_counts_once_for_each_of_its_classes():
    units, y = np.array([7, 7, 7, 2, 9, 9]), np.array([0, 0, 1, 0, 1, 1])
    assert unit_weights(units, y).tolist() == [0.5, 0.5, 1, 1, 0.5, 0.5]
    assert unit_counts(units, y).tolist() == [2, 2]


@pytest.mark.parametrize("X", [[""], ["", "a" * 9], [["a"], []], [[1.0]], [[np.nan] * 40] * 2])
def test_the_plainest_input_has_units(X):
    assert len(units_of(X)) == len(X)
