"""The single cases that the page shows: the strongest, a typical other one, and mistakes."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.report.analysis import Analysis
from amsapr.report.cases import CaseView, case_view
from amsapr.wording import class_names

MOST_CLASSES = 12
_STRONGEST, _MISTAKES = 3, 4
_CANDIDATES = 2000


@dataclass(frozen=True)
class Card:
    """`score` is the probability of `about`, which is left unsaid with two classes."""

    view: CaseView
    score: float
    about: str
    label: str | None
    oddity: str
    heading: str = ""


def strongest(analysis: Analysis) -> list[Card]:
    """The clearest cases of each class, and a typical ordinary one to compare them with."""
    count = _STRONGEST if len(analysis.described) == 1 else 1
    best: list[int] = []
    for target in analysis.described[:MOST_CLASSES]:
        cases = np.random.default_rng(0).permutation(analysis.rightly(target))
        ranked = cases[np.argsort(-analysis.margins[cases], kind="stable")]
        best += ranked[_distinct(analysis.data, ranked, count)].tolist()
    usual = _typical_ordinary(analysis)
    cards = _cards(analysis, np.array(best, int), analysis.targets[best], analysis.scores[best])
    if usual is None or not best:
        return cards
    view = case_view(analysis.data, usual, [], _channels(analysis, best[0]), best[0])
    score, target = analysis.scores[usual], analysis.targets[usual]
    return [*cards, _card(analysis, usual, view, target, score, "For comparison: ")]


def mistakes(analysis: Analysis) -> list[tuple[str, int, list[Card]]]:
    """Each kind of mistake with its number and its worst cases."""
    judged, found = analysis.outcome, []
    if judged is None:
        return []
    wrong = judged.mistakes()
    kinds = {"Given the wrong class": wrong}
    if len(analysis.classes) == 2:
        is_missed = judged.y[wrong] > 0
        kinds = {"Positives that were missed": wrong[is_missed], "False alarms": wrong[~is_missed]}
    for title, places in kinds.items():
        shown = places[_distinct(analysis.data, judged.cases[places], _MISTAKES // len(kinds))]
        answers = judged.answers[shown]
        targets = np.where(answers >= analysis.described.start, answers, judged.y[shown])
        scores = np.exp(judged.log_probabilities[shown, targets])
        if len(shown):
            cards = _cards(analysis, judged.cases[shown], targets, scores)
            found.append((title, len(places), cards))
    return found


def _cards(
    analysis: Analysis, cases: np.ndarray, targets: np.ndarray, scores: np.ndarray
) -> list[Card]:
    usual, cards = _typical_ordinary(analysis), []
    marks = analysis.marks_of(cases, targets)
    for case, spans, target, score in zip(cases, marks, targets, scores, strict=True):
        view = case_view(analysis.data, case, spans, analysis.shared.channels, usual)
        cards.append(_card(analysis, case, view, target, score))
    return cards


def _card(
    analysis: Analysis, case: int, view: CaseView, target: int, score: float, heading: str = ""
) -> Card:
    names, y = class_names(analysis.model.labels), analysis.y
    label = None if y is None or y[case] < 0 else names[y[case]]
    about = names[target] if len(names) > 2 else ""
    return Card(view, score, about, label, analysis.unlike_training[case], heading)


def _channels(analysis: Analysis, case: int) -> list[int]:
    """Those that are drawn of `case`."""
    marked = [span.channel for span in analysis.marks_of(case)[0] if span.channel is not None]
    return marked or analysis.shared.channels


def _typical_ordinary(analysis: Analysis) -> int | None:
    if not analysis.described.start or not len(cases := analysis.unlike(1)):
        return None
    return int(cases[np.argsort(analysis.margins[cases], kind="stable")[len(cases) // 2]])


def _distinct(data: Sequences, ranked: np.ndarray, count: int) -> list[int]:
    """Places in `ranked` of its first cases that neither repeat nor overlap one another."""

    def repeats(a: int, b: int) -> bool:
        near = data.windowed and abs(data.starts[a] - data.starts[b]) < 2 * data.lengths[a]
        return near or np.array_equal(data.case(a), data.case(b))

    chosen: list[int] = []
    for at, index in enumerate(ranked[:_CANDIDATES]):
        if len(chosen) < count and not any(repeats(index, ranked[other]) for other in chosen):
            chosen.append(at)
    return chosen
