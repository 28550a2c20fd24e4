"""The quick part of `benchmarks.null`, with a learner that any leak would make perfect."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import log_softmax

from amsapr import MultiScaleClassifier, RuleClassifier
from benchmarks.null import completed, run, tally
from benchmarks.null_data import NULLS
from tests.workflow.doubles import Double, OfAllChannels

REFUSED = ("one_against_three", "few_incidents")


def profiles(data):
    """Each case's spectrum, or its counts of three symbols in a row."""
    if not data.is_symbolic:
        return np.log([np.abs(np.fft.rfft(case[:, 0])) + 1 for case in data])
    cases = (case[:, 0].astype(int) for case in data)
    words = ((ids[:-2] * 41 + ids[1:-1] * 7 + ids[2:]) % 128 for ids in cases)
    return np.array([np.bincount(word, minlength=128) for word in words], float)


@dataclass(frozen=True)
class Neighbours(OfAllChannels):
    by_class: list

    def log_probabilities(self, data):
        own = profiles(data)
        nearest = [(np.square(p).sum(1) - 2 * own @ p.T).min(axis=1) for p in self.by_class]
        return log_softmax(-np.transpose(nearest), axis=1)


class Nearest(Double):
    def _learn(self, examples, seed):
        classes = range(len(examples.labels.classes))
        known = [profiles(examples.data[examples.y == k]) for k in classes]
        return Neighbours(known), np.zeros(len(classes))


@pytest.mark.parametrize("name", sorted(set(NULLS) - {"many_copies"}))
def test_random_labels_give_no_claim_of_skill(name):
    found = tally([run(name, Nearest(), seed) for seed in range(6)])
    if name in REFUSED:
        assert found["refused"] == 6
    else:
        assert found["refused"] <= 2 and found["skill claimed"] <= 1 and found["mean AUROC"] < 0.65


def test_a_real_effect_is_claimed_and_its_true_figure_covered():
    found = tally([run("tone", Nearest(), seed) for seed in range(10)])
    assert found["covered"] >= 9 and found["skill claimed"] >= 7


@pytest.mark.parametrize("learner", [MultiScaleClassifier, RuleClassifier])
@pytest.mark.parametrize("name", ["given_subjects", "protein_families"])
def test_neither_learner_finds_anything_in_subjects_or_families(learner, name):
    record = run(name, learner(), seed=0, folds=2)
    assert record["low"] <= 0.5 and not record.get("rule")


def test_a_run_that_was_cut_short_goes_on_where_it_stopped(tmp_path):
    path = tmp_path / "null.jsonl"
    path.write_text('[["few_incidents", "default", 0, 5], {"kept": 1}]\n[["few_inc')
    for _ in range(2):
        records = completed(["few_incidents"], ["default"], range(2), 5, path)
        assert records == {("few_incidents", "default"): [{"kept": 1}, {}]}
    assert len(path.read_text().splitlines()) == 3
