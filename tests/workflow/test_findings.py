"""Findings name a planted cause in its own terms, and claim nothing of noise."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from amsapr.data.convert import as_sequences
from amsapr.data.synthetic import motif_sequences
from amsapr.report.findings import Study
from amsapr.report.findings.contrast import Contrast
from benchmarks.findings import NULLS, heartbeats, shared_of

Y = np.arange(120) % 2


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=(len(Y), *shape))


def found(X, y=Y, **details):
    return shared_of(replace(as_sequences(X), **details), y)


def figures(text):
    return [float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*\.?\d*", text)]


def finding_with(shared, words):
    return next(f for cause in shared.causes for f in cause.findings if words in f.text)


def test_a_wide_early_beat_is_one_cause_with_its_width_and_timing():
    shared = shared_of(*heartbeats(len(Y), ectopic=True))
    assert len(shared.causes) == 1
    # Bell curves with deviations of 35 and 12 ms are 2.355 times as wide at half height.
    assert figures(finding_with(shared, "is wide").text) == pytest.approx([82, 28], rel=0.15)
    assert figures(finding_with(shared, "comes early").text) == pytest.approx([56, 100], rel=0.1)
    waveforms = next(chart for chart in shared.charts if chart.shapes)
    ordinary, wide = ((line.y > line.y.max() / 2).sum() for line in waveforms.lines)
    assert wide > 2 * ordinary


def test_the_width_of_a_beat_that_was_cut_out_alone():
    data, y = heartbeats(len(Y), ectopic=True)
    shared = found(np.array(list(data))[:, 250:350], y, rate=200.0)
    assert figures(finding_with(shared, "wave is wide").text) == pytest.approx([82, 28], rel=0.15)


def test_an_irregular_rhythm():
    shared = shared_of(*heartbeats(60, seconds=20, irregular=True))
    assert "the rhythm is irregular" in shared.causes[0].findings[0].text
    assert "wide" not in shared.finding


def test_the_rate_of_impacts():
    X, ring = noise(2048), np.exp(-np.arange(40) / 8) * np.sin(1.6 * np.arange(40))
    for case in np.flatnonzero(Y):
        impacts = 5.0 * ((np.arange(2048) + case) % 74 == 0)
        X[case] += np.convolve(impacts, ring)[:2048]
    text = found(X, rate=12000.0).causes[0].findings[0].text
    assert "impacts that repeat at 162 Hz" in text


def test_a_band():
    X, hertz = noise(1024), np.fft.rfftfreq(1024, 1 / 128)
    X[Y == 1] = np.fft.irfft(np.fft.rfft(X[Y == 1]) * np.where((hertz > 8) & (hertz < 16), 2, 1))
    text = found(X, rate=128.0).causes[0].findings[0].text
    assert "more power at" in text and figures(text) == pytest.approx([8, 16, 4], rel=0.2)


def test_a_change_of_gain_is_not_put_down_to_a_band_or_a_peak():
    shared = found(noise(512) * (1 + Y[:, None]), rate=128.0)
    assert "swings more widely" in shared.finding
    assert not re.search("Hz|peak|dip|impacts", shared.finding)


def test_channels_that_move_together():
    X = noise(200, 4)
    X[Y == 1, :, 3] = 0.6 * X[Y == 1, :, 3] + 0.8 * X[Y == 1, :, 1]
    shared = found(X, channels=tuple("abcd"))
    assert shared.finding.startswith("“b” and “d” move together: their correlation is 0.8")


def test_a_peak_is_drawn_beside_the_ordinary_one():
    X = 0.3 * noise(300)
    for case in np.flatnonzero(Y):
        X[case, 20 + 2 * case :][:8] += 2
    shared = found(X)
    assert "has a peak about 8 samples wide" in shared.causes[0].findings[0].text
    ordinary, planted = (line.y.max() for line in shared.charts[0].lines)
    assert planted == pytest.approx(2, abs=0.2) and ordinary < 0.6


def test_two_causes_in_different_cases_are_shown_as_two():
    rng, kind = np.random.default_rng(0), np.arange(240) % 4
    X = rng.normal(size=(240, 256, 2))
    X[kind == 1, :, 0] += 1
    X[kind == 3, :, 1] += np.sin(np.pi / 4 * np.arange(256) + rng.uniform(0, 7, (60, 1)))
    shared = found(X, kind % 2, rate=80.0, channels=("a", "b"))
    leads = sorted((cause.findings[0] for cause in shared.causes), key=lambda f: f.text)
    assert [f.text.split(":")[0] for f in leads] == ["“a” is higher", "“b” has a tone near 10 Hz"]
    assert all(f.sentence.startswith("In some cases") for f in leads)
    assert [f.shares[0] for f in leads] == pytest.approx([0.5, 0.5], abs=0.15)


def test_length_is_named_without_the_extremes_that_come_with_it():
    shared = found([case[: 20 + 280 * label] for case, label in zip(noise(300), Y, strict=True)])
    assert shared.finding == "The length is greater: 300 samples against 20 samples."


def test_each_motif_gets_a_logo_and_strands_are_told_apart():
    first, second = (motif_sequences(motif=m, seed=len(m)).data for m in ("GATGACAGA", "GGACGGTA"))
    rows = np.r_[first.values, second.values].reshape(1200, 50)
    rows[:600:2] = 3 - rows[:600:2, ::-1]
    texts = ["".join(row) for row in np.array(list("ACGT"))[rows]]
    causes = found(texts, (np.arange(1200) % 3 == 0).astype(int)).causes
    strands = {cause.consensus: "either strand" in cause.findings[0].text for cause in causes}
    assert strands == {"GATGACAGA": True, "GGACGGTA": False}
    assert all(cause.charts[0].shapes for cause in causes)


def test_a_motif_at_a_fixed_distance_from_the_end():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("ABCDEF"), rng.integers(20, 40))) for _ in Y]
    texts = [t[:-5] + "CA" + t[-3:] if label else t for t, label in zip(texts, Y, strict=True)]
    assert found(texts).finding == "The letters from position t-4 read CA."


def test_the_order_of_two_events():
    rng = np.random.default_rng(0)
    steps = [["close", "write"] if label else ["write", "close"] for label in Y]
    cases = [
        [*rng.choice(["read", "seek"], 8), *pair, *rng.choice(["ack", "ok"], 8)] for pair in steps
    ]
    assert "straight before" in found(cases).finding


def test_figures_come_only_from_the_half_that_chose_nothing():
    X = noise(64)
    study = Study(as_sequences(X), Y)
    X[study._halves[0] & (Y == 1)] += 5
    assert not found(X).causes


def test_the_test_is_fishers_where_every_case_is_a_unit():
    shows, every = noise() + Y > 1, np.ones(len(Y), bool)
    contrast = Contrast(Y == 1, Y == 0, every, every, np.arange(len(Y)), ("a", "b"), 0.01)
    table = [[np.sum((y == Y) & (shows == s)) for s in (True, False)] for y in (1, 0)]
    assert contrast.p_value(shows) == pytest.approx(fisher_exact(table, "greater").pvalue)


def test_too_few_subjects_are_said_to_be_too_few():
    shared = found(noise(64) + 3 * Y[:, None], groups=np.arange(len(Y)) % 6)
    assert not shared.could_test and not shared.causes


@pytest.mark.parametrize("name", NULLS)
def test_noise_gives_no_finding(name):
    claims = [bool(shared_of(*NULLS[name](seed)).causes) for seed in range(6)]
    assert sum(claims) <= 1


@pytest.mark.parametrize(("level", "size"), [(1e9, 1), (0, 1e-9)])
def test_magnitude_does_not_change_the_finding(level, size):
    X = noise(256) + Y[:, None] * np.sin(np.pi / 4 * np.arange(256) + 7 * noise(1))
    assert "a tone near 10 Hz" in found(level + size * X, rate=80.0).finding


FLAWS = {
    "none": lambda x: x,
    "flat": lambda x: x * 0,
    "steps": np.round,
    "short": lambda x: x[:1],
    "halved": lambda x: x[: len(x) // 2 + 1],
    "gaps": lambda x: np.where(x > 0.5, np.nan, x),
    "blank": lambda x: x * np.array([[np.nan, 1]]),
    "fill": lambda x: np.where(x > 1.5, 9.9e37, x),
    "pulses": lambda x: 0.01 * x + (np.arange(len(x)) % 20 == 0)[:, None],
}


@settings(max_examples=40)
@given(
    st.sampled_from([2, 7, 40, 200]), st.lists(st.sampled_from([*FLAWS]), min_size=4, max_size=4)
)
def test_flawed_signals_give_only_finite_findings(length, flaws):
    X = [FLAWS[flaws[case % 4]](x) for case, x in enumerate(noise(length, 2)[:48])]
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        shared = found(X, Y[:48])
    assert not re.search(r"\b(nan|inf)\b", shared.finding)
    for chart in shared.charts:
        assert np.isfinite([chart.x.low, chart.x.high, chart.y.low, chart.y.high]).all()


@settings(max_examples=25)
@given(st.lists(st.text("ACGTN", max_size=9) | st.text("AB", max_size=3), min_size=2, max_size=2))
def test_any_two_kinds_of_text_give_findings_or_none(endings):
    rng = np.random.default_rng(0)
    starts = ["".join(rng.choice(list("ACGT"), rng.integers(12))) for _ in Y]
    shared = found([start + endings[label] for start, label in zip(starts, Y, strict=True)])
    assert all(f.shares[0] > f.shares[1] for cause in shared.causes for f in cause.findings)
