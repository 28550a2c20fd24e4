"""Attributes that were written after the fact, and honest ones that are merely strong."""

from dataclasses import replace

import numpy as np
import pytest

from amsapr import InputError, Notice, read
from amsapr.data.hindsight import known_afterwards
from benchmarks import planted_logs

RNG = np.random.default_rng(0)
LOG = planted_logs.log(600, RNG)
OCCURS, COIN = RNG.random((2, 600)) < [[0.3], [0.5]]
CASE = np.repeat(np.arange(600), LOG.lengths)
IS_APPROVED_LATER = np.array([LOG.vocabulary.index("approve") in case[1:] for case in LOG])


def text(chosen, yes, no):
    return np.where(chosen, yes, no).astype(object)


def on_first_steps(values):
    column = np.full(len(CASE), np.nan if values.dtype.kind == "f" else "", values.dtype)
    column[LOG.starts] = values
    return column


def flagged(values, scope):
    column = values if scope == "case" else on_first_steps(values)
    data = replace(LOG, **{f"{scope}_attributes": {"x": column}})
    return known_afterwards(data, OCCURS, LOG.lengths)


@pytest.mark.parametrize("scope", ["case", "step"])
@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (text(OCCURS & (RNG.random(600) < 0.2), "G", text(COIN, "A", "B")), "certain"),
        (text(~OCCURS & COIN, "paid", ""), "according to the outcome"),
        (np.where(OCCURS & COIN, RNG.random(600), 0), "certain"),
        (RNG.random(600) + OCCURS, "certain"),
        (text(IS_APPROVED_LATER & COIN, "seen", ""), "a later 'approve'"),
        (LOG.lengths * 2.5, "how long"),
    ],
)
def test_hindsight_is_named(values, reason, scope):
    assert list(reasons := flagged(values, scope)) == ["x"]
    assert reason in reasons["x"]


def test_the_time_that_remains_is_hindsight_on_every_step():
    remaining = (LOG.times[LOG.starts + LOG.lengths - 1][CASE] - LOG.times).astype(float)
    data = replace(LOG, step_attributes={"x": remaining})
    assert list(known_afterwards(data, OCCURS, LOG.lengths // 2)) == ["x"]


@pytest.mark.parametrize(
    "values",
    [
        text(OCCURS ^ (RNG.random(600) < 0.1), "high", "low"),
        text(~OCCURS & COIN, "fixed", "flexible"),
        RNG.normal(2 * OCCURS),
        np.arange(600).astype(str).astype(object),
        np.full(600, np.nan),
    ],
)
def test_a_strong_but_honest_attribute_stays(values):
    assert not flagged(values, "case") and not flagged(values, "step")


def test_nothing_is_flagged_on_random_labels():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        data = planted_logs.log(int(rng.integers(2, 200)), rng)
        assert not known_afterwards(data, rng.random(len(data)) < rng.random(), data.lengths // 2)


def test_reading_for_early_prediction_leaves_it_out_unless_it_is_kept(tmp_path):
    rows = ["case,activity,ward,age"]
    for case, occurs in enumerate(OCCURS):
        ward = "G" if occurs and COIN[case] else "NA"
        rows += [f"{case},arrive,{ward},{20 + case % 60}", f"{case},test,NA,NA"]
        rows += [f"{case},{'transfer' if occurs else 'leave'},NA,NA"]
    (path := tmp_path / "log.csv").write_text("\n".join(rows))
    with pytest.warns(Notice, match="certain in advance.*'ward'"):
        data = read(path, event="transfer")
    assert list(data.case_attributes) == ["age"] and not data.step_attributes
    assert set(read(path, event="transfer", keep="ward").case_attributes["ward"]) == {"G", ""}
    with pytest.raises(InputError, match="no such attribute"):
        read(path, event="transfer", keep="wart")


def test_the_sepsis_logs_diagnosis_is_left_out(real_data):
    data = read(real_data / "sepsis" / "sepsis.csv", event="Admission IC")
    assert "age" in data.case_attributes and "hypotensie" in data.step_attributes
    assert "diagnose" not in {*data.case_attributes, *data.step_attributes}
