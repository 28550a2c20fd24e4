"""Rules on signals as users meet them."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

import amsapr
from amsapr import InputError, Notice, Rule, RuleClassifier
from amsapr.cli import run
from amsapr.data.convert import as_sequences
from amsapr.learners.rules.search.score import LabelCode
from amsapr.learners.rules.search.signals import SignalSpace
from benchmarks import planted_signals as planted

Y = np.arange(60) % 2 == 1
TIME = np.arange(128)


def noise(seed, shape=(60, 128)):
    return np.random.default_rng(seed).normal(size=shape)


def level(seed):
    return noise(seed) + 0.6 * Y[:, None]


def fast_tone(seed):
    return noise(seed) + Y[:, None] * np.sin(0.95 * np.pi * TIME + 3 * noise(seed, (60, 1)))


def spike(seed):
    x = noise(seed)
    x[np.arange(60), np.random.default_rng(seed).integers(128, size=60)] += 8 * Y
    return x


def fitted(X, y=Y, groups=None, **options):
    return RuleClassifier(random_state=0, **options).fit(X, y, groups)


@cache
def model_of(cause):
    return fitted(planted.planted(cause)[0], None)


@pytest.mark.parametrize("cause", [planted.level, planted.spike, planted.tone, planted.pair])
def test_a_planted_cause_is_named_and_marked(cause):
    model, (data, places) = model_of(cause), planted.planted(cause, seed=1)
    positives = np.flatnonzero(data.labels)
    assert planted.names_the_cause(model.rule_, places[positives[0]]), model.rule_
    assert model.score(data) >= 0.95
    marks = model.model_.scorer.evidence(data)
    assert np.mean([planted.covered(marks[i], places[i]) for i in positives]) >= 0.9
    assert np.mean([planted.marked_share(marks[i]) for i in positives]) <= 0.55


def test_the_printed_rule_is_the_model_and_needs_no_jax(tmp_path):
    model, data = model_of(planted.pair), planted.planted(planted.pair, seed=1)[0]
    np.save(tmp_path / "values.npy", data.values)
    script = f"""
import sys, numpy as np
from amsapr import Rule, Sequences
values = np.load({str(tmp_path / "values.npy")!r})
data = Sequences.packed(values, {data.lengths.tolist()}, channels={data.channels}, rate={data.rate})
print(Rule.parse({str(model.rule_)!r}).matches(data).astype(int).tolist())
assert "jax" not in sys.modules
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert json.loads(output) == model.predict(data).tolist()


def test_the_same_seed_and_a_saved_model_give_the_same_scores(tmp_path):
    model, data = model_of(planted.pair), planted.planted(planted.pair, seed=1)[0]
    amsapr.save(model, tmp_path / "model")
    for other in (amsapr.load(tmp_path / "model"), model_of.__wrapped__(planted.pair)):
        assert other.rule_ == model.rule_
        np.testing.assert_array_equal(other.predict_proba(data), model.predict_proba(data))


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({}, r"mean of the signal over \d+ samples > "),
        ({"rate": 1 / 300, "channels": ("Load, kW",)}, r'mean of "Load, kW" over \d+ min > '),
        ({"rate": 1e3, "channels": ("Fz",)}, r"mean of Fz over \d+ ms > "),
    ],
)
def test_the_rule_speaks_in_the_users_names_units_and_time(details, words):
    x = 5000 + 100 * (noise(0) + 1.8 * Y[:, None] * (abs(TIME - 60) < 8))
    rule = fitted(replace(as_sequences(x), **details)).rule_
    assert re.search(words + r"5\d\d\d ", str(rule)), rule


@pytest.mark.parametrize("task", [level, fast_tone, spike])
def test_learns_by_default(task):
    assert fitted(task(0)).score(task(1), Y) >= 0.93


@pytest.mark.parametrize("change", [lambda x: 1e9 + x, lambda x: 1e-9 * x])
@pytest.mark.parametrize("task", [level, fast_tone])
def test_magnitude_does_not_matter(task, change):
    assert fitted(change(task(0))).score(change(task(1)), Y) >= 0.93


def test_flat_cases_and_dead_channels():
    def task(seed):
        x = np.stack([np.full((60, 128), 3.0), spike(seed), np.full((60, 128), np.nan)], axis=2)
        x[0] = 0
        return x

    assert fitted(task(0)).score(task(1), Y) >= 0.95
    assert not fitted(np.zeros((60, 128))).rule_.clauses


def test_any_lengths_gaps_and_padding():
    def task(seed):
        rng = np.random.default_rng(seed)
        cases = [rng.normal(size=length) for length in rng.choice([40, 97, 300], 60)]
        for case, is_positive in zip(cases, Y, strict=True):
            case[10:15] = np.nan
            case[rng.integers(16, len(case))] += 10 * is_positive
        return cases

    model, cases = fitted(task(0)), task(1)
    padded = [np.pad(case, (0, 400 - len(case)), constant_values=np.nan) for case in cases]
    assert model.score(cases, Y) >= 0.95
    np.testing.assert_array_equal(model.predict(padded), model.predict(cases))
    long = noise(2, 20_000)
    assert model.predict([[0.0], long, np.r_[long, 10, 0]]).tolist() == [False, False, True]


def test_channels_are_matched_by_name_and_rates_checked():
    model, data = model_of(planted.spike), planted.planted(planted.spike, seed=1)[0]
    turned = replace(
        data, values=np.roll(data.values, 1, 1), channels=(*np.roll(data.channels, 1),)
    )
    np.testing.assert_array_equal(model.predict(turned), model.predict(data))
    np.testing.assert_array_equal(model.rule_.matches(turned), model.predict(data))
    with pytest.raises(InputError, match="needs the channels 'Current'"):
        model.predict(replace(data, channels=("Pressure", "Other", "Flow rate")))
    with pytest.raises(InputError, match="trained at 50 Hz"):
        model.predict(replace(data, rate=100.0))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.where(np.arange(60)[:, None] == 5, np.inf, noise(0)), "case 5 contains infinity"),
        (np.where(np.arange(60)[:, None] == 7, np.nan, noise(0)), "case 7 is empty"),
        (noise(0, (60, 3, 500)), "channels_first"),
    ],
)
def test_refusals_name_the_cause(X, message):
    with pytest.raises(InputError, match=message):
        fitted(X)


@pytest.mark.parametrize("seed", range(5))
def test_noise_gives_no_rule(seed):
    with pytest.warns(Notice, match="no rule was found"):
        model = fitted(planted.planted(planted.nothing, seed=seed)[0], None)
    assert model.rule_ == Rule.parse("false")


def test_four_positives_among_two_hundred():
    y = np.arange(200) % 50 == 0
    model = fitted(noise(0, (200, 128)) + 9 * y[:, None] * (TIME == 70), y)
    assert model.score(noise(1) + 9 * Y[:, None] * (TIME == 20), Y) >= 0.95
    assert model.predict_proba(noise(2))[:, 1].mean() < 0.02


def test_one_positive_gives_a_guess_and_says_so():
    keep = ~Y | (np.arange(60) == 1)
    with pytest.warns(Notice, match="1 positive and 30 negative cases, any rule is a guess"):
        model = fitted(spike(0)[keep], Y[keep])
    assert model.score(spike(1), Y) >= 0.9


def test_two_causes_make_two_clauses_unless_the_size_forbids():
    x = noise(0, (60, 128, 2))
    x[1::4, 30, 0] += 9
    x[3::4, 50:80, 1] -= 3
    rule = fitted(x).rule_
    assert sorted(clause[0].events[0].measure.channel for clause in rule.clauses) == [0, 1]
    assert fitted(x, max_size=1).rule_.size == 1


def test_a_missing_event_is_a_cause():
    model = fitted(spike(0), ~Y)
    assert "value of the signal always < " in str(model.rule_)


def test_a_subjects_own_tone_is_no_rule_when_groups_are_given():
    subject = np.arange(120) // 10
    x = noise(0, (120, 128)) + 2 * np.sin(np.linspace(0.3, 2.8, 12)[subject, None] * TIME)
    y = np.random.default_rng(1).permutation(12)[subject] < 6
    assert fitted(x, y).rule_.clauses
    assert not fitted(x, y, subject).rule_.clauses


@settings(max_examples=15)
@given(
    seed=st.integers(0, 1000),
    longest=st.sampled_from([1, 2, 5, 70]),
    rate=st.sampled_from([None, 1 / 86400, 0.7, 173.61, 44_100.0, 2e6]),
    positives=st.sampled_from([1, 2, 12, 23]),
    size=st.integers(1, 3),
)
def test_any_small_task_gives_a_rule_that_is_the_model(seed, longest, rate, positives, size):
    rng, y = np.random.default_rng(seed), np.arange(24) < positives
    cases = [np.round(rng.normal(3 * p, 1 + p, (rng.integers(longest) + 1, 2))) for p in y]
    for case in cases:
        case[rng.random(len(case)) < 0.3, 1] = np.nan
    data = replace(as_sequences(cases), rate=rate)
    model = fitted(data, y, max_size=size)
    assert model.rule_.size <= size
    np.testing.assert_array_equal(Rule.parse(str(model.rule_)).matches(data), model.predict(data))
    for case, spans in zip(cases, model.rule_.locate(data), strict=True):
        assert all(0 <= span.start < span.stop <= len(case) for span in spans)


def test_the_command_line_learns_from_a_recording(tmp_path, capsys):
    fault = np.arange(4000) % 800 >= 640
    load, speed = noise(0, (2, 4000))
    times = np.datetime64("2024-03-01T00:00:00") + np.arange(4000).astype("m8[m]")
    rows = zip(times, load + 3 * fault, speed, fault.astype(int), strict=True)
    path, out = tmp_path / "pump.csv", str(tmp_path / "model")
    path.write_text("time,load,speed,label\n" + "".join("{},{},{},{}\n".format(*r) for r in rows))
    assert run(["fit", str(path), "--model", "rules", "--out", out]) == 0
    rule = amsapr.load(out).rule_
    assert re.fullmatch(r"if mean of load( over \d+ (min|h))? > [\d.]+ then .*", str(rule))
    assert str(rule) in capsys.readouterr().out
    assert run(["predict", out, str(path)]) == 0
    assert {row[-1] for row in capsys.readouterr().out.splitlines()[1:]} == {"0", "1"}


def test_seizures_in_real_eeg(real_data):
    data = amsapr.read(real_data / "bonn", rate=173.61)
    y = data.labels == "E_S"
    model = fitted(data[::5], y[::5])
    assert balanced_accuracy_score(y[1::5], model.predict(data[1::5])) >= 0.9


def test_an_order_is_said_of_the_positives_so_that_it_can_be_marked():
    data, _ = planted.planted(planted.pair)
    space, code = SignalSpace(data), LabelCode(data.labels, np.ones(len(data)))
    level, burst = "mean of Pressure over 0.6 s > 1.5", "spread of Current over 0.6 s > 2"
    negated = Rule.parse(f"not {burst} followed later by {level}")
    settled = Rule(space.finish(negated.clauses, code))
    assert re.match(r"if mean of Pressure .* followed later by spread of Current", str(settled))
