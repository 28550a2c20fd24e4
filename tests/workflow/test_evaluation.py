import json

import numpy as np
import pytest

from amsapr import InputError, evaluate
from amsapr.evaluation import Evaluation
from tests.data.test_splits import windows
from tests.workflow.doubles import Memoriser, PeakClassifier, spiked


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


def test_duplicates_share_a_fold():
    X = np.tile(np.random.default_rng(0).normal(size=(100, 32)), (3, 1))
    result = evaluate(Memoriser(), X, np.arange(300) % 2)
    assert (result.fold.reshape(3, 100) == result.fold[None, :100]).all()
    assert result.model["auroc"].value < 0.65 and "200 duplicates" in result.method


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
        ({"groups": spiked()[1]}, "positive cases are all one case, copies of it, one group"),
        ({"groups": [1, 2]}, "60 cases but 2 groups"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(PeakClassifier(), *spiked(), **options)
