from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amsapr import InputError, RuleClassifier, evaluate
from amsapr.data.convert import as_sequences
from amsapr.data.synthetic import motif_sequences
from amsapr.evaluation import Evaluation
from amsapr.report import Explanation
from amsapr.report.charts import Line
from amsapr.report.drawing import is_ours
from amsapr.report.outcome import HELD_OUT, NEW, TRAINING, UNKNOWN
from amsapr.report.overview import contributions
from amsapr.report.verdict import trust
from tests.data.test_splits import windows
from tests.workflow.doubles import Memoriser, Memory, PeakClassifier, rule_model, spiked


def three_motifs():
    rng, labels = np.random.default_rng(0), np.resize(["first", "second", "plain"], 360)
    motifs = {"first": "GATTACA", "second": "GGCGTGG", "plain": ""}
    texts = ["".join(rng.choice(list("ACGT"), 40)) for _ in labels]
    for case, start in enumerate(rng.integers(30, size=len(texts))):
        texts[case] = (texts[case][:start] + motifs[labels[case]] + texts[case][start:])[:40]
    return replace(as_sequences(texts), labels=labels)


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


def test_figures_are_saved_in_each_format_and_replace_only_figures(tmp_path):
    X, y = spiked()
    explanation = PeakClassifier().fit(X, y).explain(X, y)
    for kind, opening in (("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")):
        paths = explanation.save_figures(tmp_path / "figures", kind)
        assert all(map(is_ours, paths))
        assert {"findings", "curves", "confusion", "case-1"} < {path.stem for path in paths}
        assert all(path.read_bytes().startswith(opening) for path in paths)
    assert ">ROC</text>" in (tmp_path / "figures" / "curves.svg").read_text()
    (tmp_path / "curves.svg").write_text("<svg>my drawing</svg>")
    with pytest.raises(InputError, match="not an amsapr figure"):
        explanation.save_figures(tmp_path)
    with pytest.raises(InputError, match="'jpg'"):
        explanation.save_figures(tmp_path, "jpg")


def test_the_channel_that_holds_the_cause_contributes_most(tones):
    scales, channels = contributions(tones[0].model_)
    assert channels.y.ticks[-1][1] == "vibration" and "held-out" in scales.x.label
    *others, best = (shape.rings[0][:, 0].max() for shape in channels.shapes)
    assert best > 3 * max(others)


def test_a_motif_is_recovered_from_part_of_it():
    data = motif_sequences(motif="GATGACAGA").data
    assert with_rule("A-T-G-A-C in sequence", data).shared.consensus == "GATGACAGA"


def test_no_motif_is_claimed_where_there_is_none():
    data = motif_sequences(cases=90, motif="A").data
    assert with_rule("count of A in sequence ≥ 12", data).shared.charts == []


@pytest.mark.parametrize("negative", [None, "plain"])
def test_each_of_many_classes_is_described_and_judged(negative):
    data = three_motifs()
    model = RuleClassifier(negative=negative, random_state=0)
    result = evaluate(model, data, folds=2)
    explanation = model.fit(data).explain(data, evaluation=result)
    each = explanation.shared_by_class
    assert each["first"].consensus == "GATTACA" and each["second"].consensus == "GGCGTGG"
    assert ("plain" in each) == (negative is None)
    assert each["first"].names == ("first", negative or "other")
    assert (explanation.outcome.confusion == result.confusion).all()
    assert explanation.flagged.all() == (negative is None)
    np.testing.assert_allclose(explanation.probabilities.sum(axis=1), 1)
    marks = explanation.to_frame().groupby("case").first()
    assert np.mean(marks["class"] == data.labels[marks.index]) > 0.95
    assert explanation.deletion.without_marked < 0.2 < explanation.deletion.without_random
    page = explanation.to_html()
    assert all(result.by_class[name]["recall"].span in page for name in result.classes)
    assert len(explanation.plot_confusion().axes[0].texts) == np.count_nonzero(result.confusion)
    plt.close("all")


def test_results_by_subject_name_the_one_with_the_mistakes():
    X, y = spiked(cases=240)
    subject = np.arange(240) // 20
    y[subject == 7] = ~y[subject == 7]
    data = replace(as_sequences(X), labels=y, groups=np.char.add("p", subject.astype(str)))
    doubts = trust(PeakClassifier().fit(data).explain(data))
    assert doubts.groups[0] == {"group": "p7", "cases": 20, "mistakes": 20}
    assert any("100% of the mistakes lie in 1 of the 12" in text for text in doubts.warnings)


def test_a_dead_case_is_named_and_never_shown_as_ordinary():
    X, y = spiked()
    model = PeakClassifier().fit(X, y)
    X[1:][~y[1:]] = 0
    X[2] = spiked()[0][2]
    explanation = model.explain(X, y)
    assert explanation.unlike(1).tolist() == [2]
    assert "39 cases given here are unlike the training data" in explanation.to_html()


def test_incidents_too_few_to_test_are_described():
    data, y = windows(2000, [(300, 500), (1200, 1400)], step=5)
    values = np.random.default_rng(0).uniform(size=(2000, 2))
    values[300:500, 1], values[1200:1400, 0] = 7, -3
    data = replace(data, values=values, labels=y, channels=("cpu", "disk"))
    text = repr(PeakClassifier().fit(data).explain(data))
    assert "too few independent cases" in text
    assert text.index("“disk” rises to 7") < text.index("“cpu” falls to -3")
    assert "in most of" not in text
    values[300:500, 1], values[1200:1400, 1] = 0.5, 9
    text = repr(PeakClassifier().fit(data).explain(data))
    assert "“disk” goes flat" in text and "most of the 2 incidents: “disk” in 2." in text


def test_a_count_of_common_letters_does_not_hide_the_motif():
    data = motif_sequences().data
    both = with_rule("count of [A,C] in sequence ≥ 12 and A-T-T-A-C in sequence", data)
    case = int(both.log_odds.argmax())
    assert len(both.evidence[case]) > 12 and both.deletion.share < 0.15
    assert with_rule("count of [A,C] in sequence ≥ 28", data).deletion.share > 0.5


def test_symbols_are_compared_by_label_and_not_by_the_rule_that_names_them():
    rng = np.random.default_rng(0)
    cases = [
        [*rng.choice(["open", "read", "seek"], 20), "retry" if n < 120 else "ok"]
        for n in range(200)
    ]
    data = replace(as_sequences(cases), labels=np.arange(200) < 40)
    found = with_rule("retry in sequence", data).shared.causes[0].findings[0]
    assert found.shares == pytest.approx((1, 0.5), abs=0.1)


class Marked(Memory):
    def evidence(self, data, target=1):
        return [[] for _ in data]


class MarkingMemoriser(Memoriser):
    def _learn(self, examples, seed):
        scorer, *rest = super()._learn(examples, seed)
        return Marked(**vars(scorer)), *rest


def test_training_cases_are_judged_by_their_held_out_scores():
    (X, new), y = np.random.default_rng(0).normal(size=(2, 80, 32)), np.arange(80) % 2 == 0
    model = MarkingMemoriser().fit(X, y)
    result = evaluate(model, X, y)

    bare = model.explain(X, y)
    assert bare.outcome.basis == UNKNOWN and (bare.outcome.answers == y).all()
    assert "flatters" in bare.to_html() and ">held-out<" not in bare.to_html()

    again = model.explain(X[::-1], y[::-1], evaluation=result)
    assert again.outcome.basis == HELD_OUT and "Nothing reliable was found" in again.to_html()
    assert (again.outcome.answers == result.predicted[::-1]).all()

    mixed = model.explain(np.r_[X[:10], new], np.r_[y[:10], y], evaluation=result)
    assert mixed.outcome.basis == NEW and mixed.outcome.cases.tolist() == list(range(10, 90))


def test_training_data_is_never_called_new_by_a_saved_evaluation():
    data = motif_sequences(cases=150).data
    model = RuleClassifier(random_state=0).fit(data)
    saved = Evaluation.restore(evaluate(model, data, folds=2).dump())
    assert model.explain(data, evaluation=saved).outcome.basis == HELD_OUT
    assert model.explain(data[3:], evaluation=saved).outcome.basis == UNKNOWN
    X, y = spiked(length=200)
    model = PeakClassifier().fit(X, y)
    longer = model.explain(np.c_[X[:, :9], X], y, evaluation=evaluate(model, X, y))
    assert longer.outcome.basis == TRAINING and trust(longer).rows[0][1] == HELD_OUT


def test_other_windows_of_a_training_recording_are_not_new():
    data, y = windows(5000, [(n, n + 200) for n in range(300, 5000, 900)], step=5)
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


@settings(max_examples=12)
@given(
    st.lists(st.lists(st.sampled_from([0, 1e-9, 9, np.nan]), max_size=20), min_size=2), st.data()
)
def test_any_signals_give_a_page(cases, data):
    X = [np.array([*case, 0.0]) for case in cases]
    y = data.draw(st.none() | st.lists(st.booleans(), min_size=len(X), max_size=len(X)))
    page = PeakClassifier().fit(*spiked()).explain(X, y).to_html()
    assert "</html>" in page and "nan" not in page.replace("sans", "")


@settings(max_examples=12)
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
