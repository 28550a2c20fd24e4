"""The seizure experiment, on generated files in Kaggle's layout and on the real Bonn clips."""

import numpy as np
import pandas as pd
import pytest
from scipy import io

from amsapr.errors import InputError
from amsapr.training import Encoding, Options
from amsapr.training.feed import Feed
from experiments.seizure import bonn, experiment, generate, kaggle


@pytest.fixture
def dog(tmp_path):
    generate.write_subject(tmp_path, "Dog_1", seconds=2)
    return tmp_path / "Dog_1"


def test_a_subject_is_mapped_from_disk_and_its_hours_stay_whole(dog, tmp_path):
    (dog / "Dog_1_interictal_segment_0003.mat").unlink()
    task = kaggle.load(dog, tmp_path / "cache")
    assert isinstance(task.data.values, np.memmap) and task.data.values.dtype == np.int16
    assert np.bincount(task.data.groups).tolist() == [5, 6, 6, 6, 6, 6]
    written = io.loadmat(dog / task.test.ids[1])["test_segment_2"]["data"][0, 0]
    np.testing.assert_array_equal(task.test.case(1), written.T)
    folds = list(task.folds(3, seed=0))
    assert [task.is_positive[fold.held].sum() for fold in folds] == [6, 6, 6]
    for fold in folds:
        assert not set(task.data.groups[fold.inside]) & set(task.data.groups[fold.held])


def test_conversion_is_redone_only_when_the_clips_change(dog, tmp_path, monkeypatch):
    kaggle.load(dog, tmp_path / "cache")
    with monkeypatch.context() as patch:
        patch.delattr(kaggle, "read_clip")
        assert len(kaggle.load(dog, tmp_path / "cache").test) == 4
    (dog / "Dog_1_interictal_segment_0001.mat").unlink()
    assert len(kaggle.load(dog, tmp_path / "cache").data) == 35


def test_human_clips_are_filtered_before_they_are_resampled(tmp_path):
    time = np.arange(10_000) / 5000
    slow, fast = np.sin(2 * np.pi * 20 * time), np.sin(2 * np.pi * 520 * time)
    clip = {"data": (slow + fast)[None], "sampling_frequency": 5000, "channels": "c"}
    io.savemat(tmp_path / "P_test_segment_0001.mat", {"any_name": clip})
    read = kaggle.read_clip(tmp_path / "P_test_segment_0001.mat")
    assert read.rate == 500
    np.testing.assert_allclose(read.values[20:-20, 0], slow[::10][20:-20], atol=0.01)


def test_a_clip_of_the_real_size_is_read(tmp_path):
    generate.write_subject(tmp_path, "Dog_1", hours=1, clips_an_hour=1)
    assert kaggle.load(tmp_path / "Dog_1", tmp_path / "cache").data.case(1).shape == (239_766, 16)


def test_a_cut_off_clip_is_refused_by_name(dog, tmp_path):
    path = dog / "Dog_1_preictal_segment_0002.mat"
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(InputError, match=path.name):
        kaggle.load(dog, tmp_path / "cache")


def test_strength_and_best_fold_go_by_validation_scores():
    def record(strength, auroc, test_log_odds):
        scores = {"auroc": auroc, "balanced_accuracy": 0.5, "test_log_odds": [test_log_odds]}
        return {"task": "t", "method": "apr", "strength": strength, **scores}

    records = [record(1, 0.95, 9), record(1, 0.5, 9), record(2, 0.7, 0), record(2, 0.9, np.log(3))]
    folds = experiment.choose_strengths(records)["t", "apr"]
    assert experiment.mean_ensemble(folds) == pytest.approx([0.625])
    assert experiment.best_fold(folds) == pytest.approx([0.75])


def test_the_experiment_trains_from_disk_and_submits(dog, tmp_path):
    task, out = kaggle.load(dog, tmp_path / "cache"), tmp_path / "out"
    options = Options(window=16, steps=50, pool_mb=0.125)
    assert Feed(options, Encoding.of(task.data), task.data).is_streamed
    protocol = {"strengths": [0.1], "folds": 2, "seed": 0}
    experiment.run([task], ["baseline", "ams_apr"], options, out, **protocol)
    submission = pd.read_csv(out / "submission.csv")
    assert submission["clip"].tolist() == [f"Dog_1_test_segment_000{i}.mat" for i in range(1, 5)]
    assert (submission["preictal"] > 0.5).tolist() == [False, True, False, True]
    assert len(list(out.glob("submissions/*.csv"))) == 4


def test_bonn_tasks(real_data):
    both, pair = bonn.load(real_data / "bonn")
    assert (len(both.data), both.is_positive.sum(), len(both.test)) == (200, 100, 200)
    assert pair.data.ids[[0, 1, 50]].tolist() == ["N001.TXT", "N003.TXT", "F001.txt"]
    assert pair.test.labels.tolist() == [False] * 50 + [True] * 50
