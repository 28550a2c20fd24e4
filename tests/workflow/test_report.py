from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amsapr import InputError, evaluate
from amsapr.data.convert import as_sequences
from amsapr.data.synthetic import motif_sequences
from amsapr.report import Explanation
from amsapr.report.charts import Line
from amsapr.report.outcome import HELD_OUT, NEW, UNKNOWN
from tests.data.test_splits import windows
from tests.workflow.doubles import Memoriser, Memory, PeakClassifier, rule_model, spiked


def with_rule(condition, data):
    return Explanation(rule_model(f"if {condition} then class = 1 else class = 0", data), data)


def test_the_strongest_mark_is_on_the_planted_place(fitted):
    model, planted = fitted
    evidence = model.explain(planted.data).to_frame().groupby("case").first()
    positives = np.flatnonzero(planted.places[:, 1])
    first, (start, stop) = evidence.reindex(positives), planted.places[positives].T
    assert ((first.start < stop) & (start < first.stop)).mean() > 0.9
    assert (first.stop - first.start).median() < 3 * (stop - start).mean()


def test_deleting_the_marks_costs_far_more_than_deleting_at_random(fitted):
    model, planted = fitted
    explanation = model.explain(planted.data)
    check = explanation.deletion
    assert check.intact - check.without_marked > 0.6
    assert check.intact - check.without_marked > 2.5 * (check.intact - check.without_random)


def test_the_finding_names_the_channel_and_the_frequency(tones):
    finding = tones[0].explain(tones[1].data).shared.finding
    assert "vibration" in finding and "flow" not in finding and "pressure" not in finding
    assert float(finding.split(" Hz")[0].split()[-1]) == pytest.approx(20, abs=2)


def test_figures_and_notebook_display(fitted):
    model, planted = fitted
    explanation = model.explain(planted.data)
    for figure in (explanation.plot(0), explanation.plot_shared(), explanation.plot_curves()):
        figure.canvas.draw()
        assert all(axes.patches or axes.lines for axes in figure.axes)
        plt.close(figure)
    shown = explanation._repr_html_()
    assert shown.startswith("<iframe sandbox") and shown.count("<") == 2


def test_a_recurring_shape_is_recovered():
    X, y = spiked(length=200)
    shared = PeakClassifier().fit(X, y).explain(X).shared
    assert "goes up to 10" in shared.finding and "recurring shape" in shared.charts[0].title
    assert shared.charts[0].lines[-1].y.max() == pytest.approx(10)


def test_a_motif_is_recovered_from_part_of_it_and_on_both_strands():
    data = motif_sequences(motif="GATGACAGA").data
    assert with_rule("A-T-G-A-C in sequence", data).shared.consensus == "GATGACAGA"
    half = data.values.reshape(600, 50)[::2]
    half[:] = 3 - half[:, ::-1]
    finding = with_rule("A-T-G-A-C in sequence or G-T-C-A-T in sequence", data).shared.finding
    assert "GATGACAGA, at no fixed place, on either strand" in finding


def test_no_motif_is_claimed_where_there_is_none():
    data = motif_sequences(cases=90, motif="A").data
    assert with_rule("count of A in sequence ≥ 12", data).shared.charts == []


def test_a_count_of_common_letters_does_not_hide_the_motif():
    data = motif_sequences().data
    both = with_rule("count of [A,C] in sequence ≥ 12 and A-T-T-A-C in sequence", data)
    case = int(both.log_odds.argmax())
    assert len(both.evidence[case]) > 12 and both.deletion.share < 0.15
    assert with_rule("count of [A,C] in sequence ≥ 28", data).deletion.share > 0.5


def test_symbols_are_compared_by_label_and_not_by_the_rule_that_names_them():
    cases = [["open", "retry"]] * 60 + [["open", "read"]] * 40
    data = replace(as_sequences(cases), labels=np.arange(100) < 20)
    finding = with_rule("retry in sequence", data).shared.finding
    assert "of the positive cases and 50% of the negative ones" in finding


class Marked(Memory):
    def evidence(self, data):
        return [[] for _ in data]


class MarkingMemoriser(Memoriser):
    def _learn(self, data, is_positive, seed):
        return Marked(**vars(super()._learn(data, is_positive, seed)[0])), 0.0


def test_training_cases_are_judged_by_their_held_out_scores():
    (X, new), y = np.random.default_rng(0).normal(size=(2, 80, 32)), np.arange(80) % 2 == 0
    model = MarkingMemoriser().fit(X, y)
    result = evaluate(model, X, y)

    bare = model.explain(X, y)
    assert bare.outcome.basis == UNKNOWN and (bare.outcome.predicted == y).all()
    assert "flatters" in bare.to_html() and ">held-out<" not in bare.to_html()

    again = model.explain(X[::-1], y[::-1], evaluation=result)
    assert again.outcome.basis == HELD_OUT and "Nothing reliable was found" in again.to_html()
    assert (again.outcome.predicted == result.predicted[::-1]).all()

    mixed = model.explain(np.r_[X[:10], new], np.r_[y[:10], y], evaluation=result)
    assert mixed.outcome.basis == NEW and mixed.outcome.cases.tolist() == list(range(10, 90))


def test_other_windows_of_a_training_recording_are_not_new():
    data, y = windows(2000, [(300, 500), (1200, 1400)], step=5)
    data = replace(data, labels=y, rate=2.0)
    model = PeakClassifier().fit(data[::4])
    explanation = model.explain(data, evaluation=evaluate(model, data[::4]))
    assert explanation.outcome.basis == HELD_OUT and len(explanation.outcome.cases) == len(y[::4])
    assert "Along the recording" in explanation.to_html()


def test_a_shortcut_is_on_the_page():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = [rng.normal(size=50 + 50 * label) for label in y]
    model = PeakClassifier().fit(X, y)
    page = model.explain(X, y, evaluation=evaluate(model, X, y)).to_html()
    assert '<p class="warning">Length alone does as well' in page


def test_evidence_is_placed_by_the_clock():
    X, y = spiked(cases=3, length=100)
    X[0] = np.arange(100) == 62
    times = np.datetime64("2024-05-01T09:00") + np.arange(300) * np.timedelta64(1, "m")
    data, model = as_sequences(X), PeakClassifier().fit(X, y)
    places = [
        model.explain(replace(data, **clock)).to_frame()["where"][0]
        for clock in ({}, {"rate": 10.0}, {"times": times})
    ]
    assert places == ["samples 60–64", "6.0 s to 6.4 s", "2024-05-01 10:00:00 to 10:04:00"]


def test_a_long_signal_is_drawn_small_without_losing_a_spike():
    values = np.zeros(1_000_003)
    values[[123_457, -1]] = 7, -3
    line = Line.trace(values)
    assert len(line.y) < 2000 and (line.y.min(), line.y.max()) == (-3, 7)


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from([0, 1e-9, 9, np.nan]), max_size=20), min_size=2), st.data()
)
def test_any_signals_give_a_page(cases, data):
    X = [np.array([*case, 0.0]) for case in cases]
    y = data.draw(st.none() | st.lists(st.booleans(), min_size=len(X), max_size=len(X)))
    page = PeakClassifier().fit(*spiked()).explain(X, y).to_html()
    assert "</html>" in page and "nan" not in page.replace("sans", "")


@settings(max_examples=25)
@given(st.lists(st.text("ACGT", max_size=9) | st.text("AB", max_size=3), min_size=2))
def test_any_sequences_give_a_page(cases):
    data = replace(as_sequences(cases * 4), labels=np.arange(4 * len(cases)) % 2)
    assert "</html>" in with_rule("A in sequence", data).to_html()


def test_saving_replaces_only_an_earlier_report(tmp_path):
    explanation = PeakClassifier().fit(*spiked()).explain(spiked()[0])
    for _ in range(2):
        explanation.save(tmp_path / "report.html")
    (tmp_path / "index.html").write_text("<p>my site")
    with pytest.raises(InputError, match="not an amsapr report"):
        explanation.save(tmp_path / "index.html")
