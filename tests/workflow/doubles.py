"""Quick learners whose answers are easy to work out, for testing what is built around learners."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from amsapr.data.calibration import two_classes
from amsapr.data.labels import Labels
from amsapr.data.schema import Schema
from amsapr.data.spans import Span
from amsapr.estimators.base import SequenceClassifier
from amsapr.model import Model
from amsapr.rules import Rule
from amsapr.rules.conditions import clause_text
from amsapr.rules.scorer import ClauseReport, RuleScorer


class Double(SequenceClassifier):
    def __init__(self, positive=None, negative=None, channels_first=False, random_state=None):
        self.positive, self.negative, self.channels_first = positive, negative, channels_first
        self.random_state = random_state


class OfAllChannels:
    def used_channels(self, channels):
        return set(range(len(channels or range(16))))


@dataclass(frozen=True)
class Peak(OfAllChannels):
    """Scores a signal by the highest value of its first channel, and marks it."""

    def log_probabilities(self, data):
        return two_classes(np.array([np.nanmax(case[:, 0]) - 5.0 for case in data]))

    def evidence(self, data, target=1):
        peaks = [int(np.nanargmax(case[:, 0])) for case in data]
        return [[Span(max(peak - 2, 0), peak + 3, 1.0, "the peak", 0)] for peak in peaks]


class PeakClassifier(Double):
    def _learn(self, examples, seed):
        return Peak(), np.zeros(2)


@dataclass(frozen=True)
class Memory(OfAllChannels):
    spectra: np.ndarray
    y: np.ndarray
    classes: int

    def log_probabilities(self, data):
        distances = np.square(spectra(data)[:, None] - self.spectra[None]).sum(axis=2)
        return log_softmax(3.0 * np.eye(self.classes)[self.y[distances.argmin(axis=1)]], axis=1)


class Memoriser(Double):
    """Answers as the nearest training case does, so that any leak shows at once."""

    def _learn(self, examples, seed):
        classes = len(examples.labels.classes)
        return Memory(spectra(examples.data), examples.y, classes), np.zeros(classes)


def spectra(data):
    return np.abs([np.fft.rfft(case[:32, 0]) for case in data])


def rule_model(text, data):
    """A model that holds the given rule."""
    rule = Rule.parse(text)
    clauses = tuple(ClauseReport(clause_text(c), 3.0, 9, 0.9, 8, 0.8, 0.6) for c in rule.clauses)
    scorer = RuleScorer(rule, clauses, -3.0)
    return Model(Schema.of(data), Labels.choose(data.labels), scorer, two_classes(scorer.threshold))


def spiked(cases=60, length=64, seed=0):
    """Noise, and labels; every third case has a spike."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(cases, length)), np.arange(cases) % 3 == 0
    X[y, rng.integers(length, size=y.sum())] = 10
    return X, y
