import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from amsapr import InputError, evaluate
from amsapr.data.convert import as_sequences
from amsapr.data.prefixes import running_prefixes
from amsapr.data.units import with_units
from amsapr.evaluation import Evaluation
from amsapr.storage import load_evaluation
from tests.data.test_splits import windows
from tests.workflow.doubles import Double, Memoriser, OfAllChannels, PeakClassifier, spiked


def subjects(seed):
    """12 subjects, each with a tone of their own and a label at random; 10 clips each."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(12), 10)
    angles = 2 * np.pi * ((groups[:, None] + 2) * np.arange(32)[None] / 32 + rng.random((120, 1)))
    X = np.sin(angles) + rng.normal(0, 0.2, (120, 32))
    return X, (rng.permutation(12) < 6)[groups], groups


def auroc(*arguments):
    return evaluate(Memoriser(), *arguments).model["auroc"].value


def test_a_model_that_only_knows_the_subjects_is_at_chance_once_groups_are_given():
    assert auroc(*subjects(0)[:2]) > 0.99
    assert np.mean([auroc(*subjects(seed)) for seed in range(5)]) == pytest.approx(0.5, abs=0.12)
    result = evaluate(Memoriser(), *subjects(0))
    assert "not clearly better than chance" in str(result) and "12 groups" in str(result)


def test_groups_reach_the_learner_for_its_inner_split():
    seen = []

    class Spy(Memoriser):
        def _learn(self, examples, seed):
            data = examples.data
            seen.append(np.bincount(data.groups))
            return super()._learn(examples, seed)

    evaluate(Spy(), *subjects(0), folds=3)
    assert [sorted(counts[counts > 0]) for counts in seen] == [[10] * 8] * 3


def test_overlapping_windows_of_noise_teach_nothing():
    incidents = [(start, start + 150) for start in range(200, 4000, 500)]
    data, is_positive = windows(4000, incidents, window=32, step=2)
    assert auroc(np.stack(list(data)), is_positive) == pytest.approx(0.5, abs=0.12)
    assert auroc(data, is_positive) == pytest.approx(0.5, abs=0.12)


def test_four_plain_incidents_are_enough_to_claim_skill_and_three_get_no_figure():
    incidents = [(500, 700), (2000, 2100), (3000, 3300), (4500, 4700)]
    data, is_positive = windows(6000, incidents, window=32, step=8)
    for start, stop in incidents:
        data.values[start + 12 : stop - 12] += 10
    assert evaluate(PeakClassifier(), data, is_positive).beats_chance
    with pytest.raises(InputError, match=r"positive cases count as only 3 .* blocks of time"):
        evaluate(PeakClassifier(), data[:500], is_positive[:500])


def test_a_model_that_says_nothing_is_exactly_at_chance_however_uneven_the_folds():
    class Even(OfAllChannels):
        def log_probabilities(self, data):
            return np.full((len(data), 2), np.log(0.5))

    class Blind(Double):
        def _learn(self, examples, seed):
            return Even(), np.zeros(2)

    assert evaluate(Blind(), *subjects(0)).model["auroc"].value == 0.5


def test_duplicates_share_a_fold():
    X = np.tile(np.random.default_rng(0).normal(size=(100, 32)), (3, 1))
    result = evaluate(Memoriser(), X, np.arange(300) % 2)
    assert (result.fold.reshape(3, 100) == result.fold[None, :100]).all()
    assert result.model["auroc"].value < 0.65 and "200 duplicates" in result.method
    known = with_units(as_sequences(X), np.arange(300) % 2)
    assert evaluate(Memoriser(), known, np.arange(300) % 2).method == result.method
    assert "each of 100 units" in evaluate(Memoriser(), known[:200], np.arange(200) % 2).method


def test_it_says_when_length_alone_does_as_well():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    result = evaluate(PeakClassifier(), [rng.normal(size=50 + 50 * label) for label in y], y)
    assert result.baselines["length alone"]["auroc"].value == 1
    assert "Length alone does as well" in str(result)


def test_it_says_when_summary_statistics_do_as_well_and_only_then():
    X, y = spiked()
    assert "Summary statistics do as well" in str(evaluate(PeakClassifier(), X, y))
    # The same values in another order have the same statistics.
    X = np.sin(np.arange(32)[None] + np.random.default_rng(0).random((60, 1)))
    X[~y] = np.random.default_rng(0).permuted(X[~y], axis=1)
    result = evaluate(Memoriser(), X, y)
    assert result.model["auroc"].value > 0.95 and result.warnings == []
    assert result.baselines["majority"]["balanced_accuracy"].value == 0.5
    assert result.baselines["length alone"]["auroc"].value == 0.5


def test_the_positive_class_is_chosen_once_for_all_folds():
    X, y = spiked()
    labels = np.where(y, np.where(np.arange(60) % 2, "a", "b"), "c")
    result = evaluate(PeakClassifier(positive=["a", "b"]), X, labels)
    assert result.positive == "a or b" and (result.predicted == y).all()


def test_gaps_and_extreme_magnitudes_leave_the_baseline_as_it_is():
    X, y = spiked()
    X[::2, 5:9] = np.nan
    rows = [evaluate(PeakClassifier(), Z, y).baselines for Z in (X, X + 1e9, X * 1e-9)]
    assert [row["summary statistics"]["auroc"].value > 0.9 for row in rows] == [True] * 3


def test_a_result_survives_json():
    result = evaluate(PeakClassifier(), *spiked())
    again = Evaluation.restore(json.loads(json.dumps(result.dump())))
    assert again.dump() == result.dump() and str(again) == str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "at least 2"),
        ({"groups": spiked()[1]}, "count as only 1 independent, and each class needs at least 4"),
        ({"groups": [1, 2]}, "60 cases but 2 groups"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(PeakClassifier(), *spiked(), **options)


def tones(counts):
    """Each class has a tone of its own."""
    rng, y = np.random.default_rng(0), np.repeat(np.arange(len(counts)), counts)
    angles = (y[:, None] + 1) * np.arange(32) * 0.4 + rng.uniform(0, 7, (len(y), 1))
    return np.sin(angles) + rng.normal(0, 0.3, (len(y), 32)), np.array(list("dcba"))[y]


def test_a_fit_gets_no_label_but_those_of_its_own_cases():
    seen = []

    class Spy(Memoriser):
        def _learn(self, examples, seed):
            seen.append((examples.data.labels, examples.data.starts // 32))
            return super()._learn(examples, seed)

    X, y = tones([20, 20])
    result = evaluate(Spy(), replace(as_sequences(X), labels=y))
    for fold, (labels, cases) in enumerate(seen):
        assert labels is None and (cases == np.flatnonzero(result.fold != fold)).all()


def test_many_classes_get_a_confusion_matrix_and_figures_each():
    X, y = tones([20, 30, 12])
    y[0] = "c"
    result = evaluate(Memoriser(negative="d"), X, y)
    assert result.classes == ("d", "b", "c") and result.units == (19, 12, 31)
    assert result.positive is None and result.beats_chance
    wrong = np.flatnonzero(np.array(result.classes)[result.predicted] != y)
    assert result.confusion.sum(axis=1).tolist() == [19, 12, 31] and result.confusion[2, 0] == 1
    assert 0 in wrong and result.confusion.trace() == 62 - len(wrong)
    assert result.by_class["c"]["recall"].value == pytest.approx(30 / 31)
    assert result.baselines["majority"]["balanced_accuracy"].value == pytest.approx(1 / 3)
    assert "true \\ answered" in str(result)
    assert str(Evaluation.restore(json.loads(json.dumps(result.dump())))) == str(result)


def test_a_class_with_too_few_units_gets_no_figure_and_spoils_no_other():
    result = evaluate(Memoriser(), *tones([20, 20, 1, 3]))
    assert list(result.by_class) == ["c", "d"] and result.model["balanced_accuracy"].value == 1
    assert "The 'b' cases count as only 1 independent: a figure needs 4" in result.warnings[0]


def test_running_cases_are_judged_by_how_early_the_answer_comes():
    class Warned(OfAllChannels):
        def log_probabilities(self, data):
            sign = data.vocabulary.index("!")
            return np.log([[0.1, 0.9] if sign in case else [0.6, 0.4] for case in data])

    class Watcher(Double):
        def _learn(self, examples, seed):
            return Warned(), np.zeros(2)

    occurs = np.arange(100) % 2 == 0
    data = as_sequences(["abcdabcd" + ("!abcdabcdabc" if sick else "a" * 13) for sick in occurs])
    prefixes = replace(running_prefixes(replace(data, labels=occurs), occurs), running=True)
    result = evaluate(Watcher(), prefixes)
    first, last = result.by_steps[0], result.by_steps[-1]
    assert sum(result.units) == len(set(prefixes.groups))
    assert first["first"] == 1 and first["auroc"].low < 0.5 < first["auroc"].high
    assert last["last"] == 20 and last["auroc"].value == 1
    assert sum(stage["cases"] for stage in result.by_steps) == len(prefixes)


def test_it_says_when_a_few_groups_hold_most_of_the_mistakes_and_only_then():
    X, y = spiked(400)
    groups = np.char.add("pump ", (np.arange(400) // 20).astype(str))
    result = evaluate(PeakClassifier(), X, y ^ (groups == "pump 7"), groups)
    assert result.by_group[0] == {"group": "pump 7", "cases": 20, "mistakes": 20}
    assert "100% of the mistakes lie in 1 of the 20 groups" in result.warnings[-1]
    assert "pump" in str(result) and "pump" not in json.dumps(result.dump())
    scattered = y ^ (np.random.default_rng(0).random(400) < 0.05)
    assert "mistakes" not in str(evaluate(PeakClassifier(), X, scattered, groups))


def test_an_evaluation_of_format_1_opens():
    path = Path(__file__).parent / "saved" / "rules.amsapr"
    with zipfile.ZipFile(path) as archive:
        saved = json.loads(archive.read("evaluation.json"))
    result = load_evaluation(path)
    assert result.summary()["model"] == saved["model"] and result.positive == saved["positive"]
    np.testing.assert_allclose(result.log_odds, saved["log_odds"])
    assert result.predicted.tolist() == saved["predicted"]
    assert not set(saved["digests"]) & set(result.dump()["fingerprint"]["digests"])
