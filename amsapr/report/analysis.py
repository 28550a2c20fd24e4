"""A model's answers on some cases, and all that is worked out from them."""

import warnings
from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from amsapr.data.calibration import log_odds_of
from amsapr.data.labels import spelling
from amsapr.data.schema import in_words
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.data.units import with_units
from amsapr.errors import InputError, Notice
from amsapr.evaluation.result import Evaluation
from amsapr.model import Model
from amsapr.report.deletion import Deletion, deletion
from amsapr.report.findings import Shared, Study
from amsapr.report.incidents import Incident, incidents
from amsapr.report.outcome import HELD_OUT, NEW, Outcome, outcome
from amsapr.wording import class_names

_SAMPLED_SIGNALS, _SAMPLED_SEQUENCES, _SAMPLED_VALUES = 60, 400, 2_000_000
_SCATTERED = 10  # marks for one reason


class Analysis:
    """Each part is worked out when it is first asked for. Classes go by their numbers.

    Attributes:
        probabilities: `[cases, classes]`, in the order of `classes`.
        answers: `[cases]`, the class that the model gives.
        flagged: `[cases]`, whether that is not the ordinary class.
        targets: `[cases]`, the class whose evidence is marked: the answer, or for a case that is
            not flagged the nearest other class.
        scores: `[cases]`, the probability of that class; of two classes, the positive one.
        y: `[cases]`, what the labels say, or -1 for a label of no class; None without labels.
    """

    def __init__(
        self, model: Model, data: Sequences, y: Any = None, evaluation: Evaluation | None = None
    ) -> None:
        self.model, self.evaluation, self.classes = model, evaluation, model.labels.classes
        if evaluation is not None and len(evaluation.classes) != len(self.classes):
            raise InputError(
                f"the evaluation is of {len(evaluation.classes)} classes, but the model has "
                f"{len(self.classes)}"
            )
        self._given, self.data = data, model.schema.conform(data)
        self.log_probabilities = model.scorer.log_probabilities(self.data)
        self.probabilities = np.exp(self.log_probabilities)
        self.answers = model.decide(self.log_probabilities)
        first = int(model.labels.has_ordinary)
        self.described = range(first, len(self.classes))
        self.flagged = self.answers >= first
        self.targets = model.targets(self.log_probabilities)
        self.scores = self.probabilities[np.arange(len(self.data)), self.targets]
        self.y = _truth(model, data, y)

    @property
    def log_odds(self) -> np.ndarray:
        """Against class 0."""
        return log_odds_of(self.log_probabilities)

    @cached_property
    def margins(self) -> np.ndarray:
        """`[cases]`, by how much each case's target class leads the best other class."""
        scores, cases = self.log_probabilities - self.model.offsets, np.arange(len(self.data))
        own = scores[cases, self.targets]
        scores[cases, self.targets] = -np.inf
        return own - scores.max(axis=1)

    @cached_property
    def unlike_training(self) -> list[str]:
        """For each case, which channels are dead or far outside the training data's range."""
        return list(map(in_words, self.model.schema.unlike_training(self._given)))

    @cached_property
    def evidence(self) -> list[list[Span]]:
        """For each case its marked stretches, strongest first."""
        return self.evidence_of(slice(None))

    def evidence_of(self, cases: Any, targets: np.ndarray | None = None) -> list[list[Span]]:
        cases = np.atleast_1d(np.arange(len(self.data))[cases])
        targets = self.targets[cases] if targets is None else targets
        found: dict[int, list[Span]] = {}
        for target in np.unique(targets).tolist():
            places = np.flatnonzero(targets == target)
            spans = self.model.scorer.evidence(self.data[cases[places]], target)
            found |= dict(zip(places.tolist(), spans, strict=True))
        return [found[place] for place in range(len(cases))]

    def marks_of(self, cases: Any, targets: np.ndarray | None = None) -> list[list[Span]]:
        """The evidence that is drawn and deleted."""
        evidence = self.evidence_of(cases, targets)
        return list(map(_legible, evidence)) if self.data.is_symbolic else evidence

    @cached_property
    def outcome(self) -> Outcome | None:
        """The scores that can be held against the labels, and whether they are held-out."""
        if self.y is None:
            return None
        judged = outcome(self.data, self.y, self.log_probabilities, self.answers, self.evaluation)
        return judged if len(judged.cases) else None

    @cached_property
    def best_outcome(self) -> Outcome | None:
        """The given cases if they are new, else the cross-validation, else the given cases."""
        given = self.outcome if self.outcome is not None and self.outcome.has_two_classes else None
        if self.evaluation is None or (given is not None and given.basis == NEW):
            return given
        return Outcome.of(self.evaluation)

    @property
    def is_at_chance(self) -> bool:
        return self.evaluation is not None and not self.evaluation.beats_chance

    @cached_property
    def goes_by_labels(self) -> bool:
        """Whether the labels, and not the model's answers, say which cases are compared."""
        return self.y is not None and len(np.unique(self.y[self.y >= 0])) > 1

    @cached_property
    def with_units(self) -> Sequences:
        """The cases with their independent units, of which only a fit or an estimate tells."""
        with warnings.catch_warnings(action="ignore", category=Notice):
            return with_units(self.data, self._sides.clip(0))

    @property
    def _sides(self) -> np.ndarray:
        return self.y if self.y is not None and self.goes_by_labels else self.answers

    @cached_property
    def shared_by_class(self) -> dict[Any, Shared]:
        """What each class but the ordinary one has in common, by its label."""
        # Nothing is sought where the model found nothing, so noise has one chance to pass.
        study, found = Study(self.with_units, np.where(self.is_at_chance, -1, self._sides)), {}
        for target in self.described:
            sides = target, self._rivals(target), self._side_names(target)
            found[self.classes[target]] = study.shared(*sides, tests=len(self.described))
        return found

    @property
    def shared(self) -> Shared:
        """What the positive class has in common; with more classes, the causes of them all."""
        each = list(self.shared_by_class.values())
        if len(each) == 1:
            return each[0]
        causes = [cause for one in each for cause in one.causes]
        return Shared(("each class", "other"), causes, any(one.could_test for one in each))

    @cached_property
    def incidents(self) -> tuple[list[Incident], int]:
        """For windows of labelled recordings, the longest incidents and how many there are."""
        data = self.data
        if self.y is None or data.is_symbolic or not (data.windowed and self.described.start):
            return [], 0
        return incidents(data, self.y)

    @cached_property
    def judged_answers(self) -> np.ndarray:
        """`[cases]`, the held-out answers of training cases; -1 for a window that has none."""
        if self.outcome is None or self.outcome.basis != HELD_OUT:
            return self.answers
        answers = np.full(len(self.data), -1)
        answers[self.outcome.cases] = self.outcome.answers
        return answers

    @cached_property
    def deletion(self) -> Deletion | None:
        """What deleting the marks does to the score; None without marked and other cases."""
        cases = self._sample(self.rightly(*self.described))
        marks = self.marks_of(cases)
        cases, marks = cases[np.array(list(map(bool, marks)), bool)], list(filter(None, marks))
        donors, rng = np.zeros_like(cases), np.random.default_rng(0)
        for target in np.unique(self.targets[cases]).tolist():
            if not len(others := self._sample(self.unlike(target))):
                return None
            is_ours = self.targets[cases] == target
            donors[is_ours] = rng.choice(others, is_ours.sum())
        if not len(cases):
            return None
        flagged, targets = self.data[cases], self.targets[cases]
        return deletion(self.model.scorer, flagged, targets, marks, self.data[donors])

    def rightly(self, *classes: int) -> np.ndarray:
        """The cases given these answers, less those that the labels contradict, unless all."""
        chosen = np.isin(self.answers, classes)
        agreed = chosen if self.y is None else chosen & (self.y == self.answers)
        return np.flatnonzero(agreed if agreed.any() else chosen)

    def unlike(self, target: int) -> np.ndarray:
        """Sound cases to compare a class with: the ordinary ones, or else any others."""
        cases = self.rightly(*self._rivals(target))
        return cases[[not self.unlike_training[case] for case in cases]] if len(cases) else cases

    def _rivals(self, target: int) -> list[int]:
        return [0] if self.described.start else [k for k in self.described if k != target]

    def _side_names(self, target: int) -> tuple[str, str]:
        names = class_names(self.model.labels)
        if len(names) == 2 and not self.goes_by_labels:
            return "flagged", "unflagged"
        is_named = self.described.start and not names[0].startswith("not ")
        return names[target], names[0] if is_named else "other"

    def _sample(self, cases: np.ndarray) -> np.ndarray:
        """A bounded few of the cases. Windows that overlap would agree with one another."""
        data = self.data
        most = _SAMPLED_SEQUENCES if data.is_symbolic else _SAMPLED_SIGNALS
        affordable = _SAMPLED_VALUES / max(1, data.lengths.mean() * data.values.shape[1])
        if data.windowed:
            cases = cases[np.unique(data.starts[cases] // data.lengths.max(), True)[1]]
        cases = np.random.default_rng(0).permutation(cases[data.lengths[cases] > 0])
        return cases[: int(np.clip(affordable, 4, most))]


def _legible(spans: list[Span]) -> list[Span]:
    """A count of common letters marks half a sequence, and would hide a motif beside it."""
    counts = Counter(span.reason for span in spans)
    kept = [span for span in spans if counts[span.reason] <= _SCATTERED] or spans
    return sorted(kept, key=lambda span: (-span.strength, span.start - span.stop))


def _truth(model: Model, data: Sequences, y: Any) -> np.ndarray | None:
    given = data.labels if y is None else y
    if given is None:
        return None
    numbers = model.labels.encode(given)
    if len(numbers) != len(data):
        raise InputError(f"there are {len(data)} cases but {len(numbers)} labels")
    # Labels that a reader took from file names may have nothing to do with the model's.
    has_first = spelling(model.labels.classes[0]) in map(spelling, np.unique(given).tolist())
    return numbers if y is not None or has_first or (numbers > 0).any() else None
