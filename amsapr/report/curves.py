"""ROC, precision-recall, calibration and the confusion matrix."""

import numpy as np

from amsapr.data.calibration import probability
from amsapr.report.charts import BLUE, Axis, Chart, Line, Shape

_MOST_POINTS = 600
_DIAGONAL = Line(np.array([0, 1]), np.array([0, 1]), "guide")


def curves(is_positive: np.ndarray, log_odds: np.ndarray, predicted: np.ndarray) -> list[Chart]:
    """A dot shows where the model's own threshold lies."""
    rank = np.unique(-log_odds, return_inverse=True)[1]
    hits, wrong = (np.bincount(rank, mask).cumsum() for mask in (is_positive, ~is_positive))
    recall, alarms, precision = hits / hits[-1], wrong / wrong[-1], hits / (hits + wrong)
    keep = np.unique(np.searchsorted(recall + alarms, np.linspace(0, 2, _MOST_POINTS)))
    recall, alarms, precision = recall[keep], alarms[keep], precision[keep]
    caught, share = predicted[is_positive].mean(), is_positive.mean()
    right = is_positive[predicted].mean() if predicted.any() else np.nan
    roc = [
        _DIAGONAL,
        Line(np.r_[0, alarms], np.r_[0, recall], "bold"),
        _dot(predicted[~is_positive].mean(), caught),
    ]
    steps = [
        Line(np.array([0, 1]), np.array([share, share]), "guide"),
        Line(np.repeat(np.r_[0, recall], 2)[1:-1], np.repeat(precision, 2), "bold"),
        _dot(caught, right),
    ]
    stated, observed = _reliability(is_positive, probability(log_odds))
    calibration = [_DIAGONAL, Line(stated, observed, "bold"), Line(stated, observed, "dots")]
    return [
        _square("ROC", "negatives flagged", "positives caught", roc),
        _square("Precision and recall", "positives caught", "flags that are right", steps),
        _square("Calibration", "stated probability", "share of positives", calibration),
    ]


def confusion_chart(counts: np.ndarray, names: list[str]) -> Chart:
    """Each cell is shaded by its share of its true class."""
    shares, last = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), len(names) - 1
    cells = [(x, last - row, counts[row, x], shares[row, x]) for row, x in np.argwhere(counts)]
    shapes = [Shape.box(x - 0.5, x + 0.5, y - 0.5, y + 0.5, BLUE, 0.55 * s) for x, y, _, s in cells]
    notes = [(x, y, f"{count:,}") for x, y, count, _ in cells]
    x, y = Axis.listing(names, "answer"), Axis.listing(names[::-1], "true class")
    return Chart(x, y, shapes=shapes, notes=notes, title="Confusion matrix", form="matrix")


def _reliability(is_positive: np.ndarray, stated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Tenths of the probability scale, joined until each holds enough cases to mean something."""
    tenth = np.minimum(stated * 10, 9).astype(int)
    least, bin_of, size = min(15, len(stated) // 4), [0], 0
    counts = np.bincount(tenth, minlength=10)
    for index in range(9):
        size += counts[index]
        closes = size >= max(least, 1) and counts[index + 1 :].sum() >= max(least, 1)
        bin_of.append(bin_of[-1] + closes)
        size = 0 if closes else size
    bins = np.array(bin_of)[tenth]
    sizes = np.bincount(bins)
    return np.bincount(bins, stated) / sizes, np.bincount(bins, is_positive) / sizes


def _dot(x: float, y: float) -> Line:
    return Line(np.array([x]), np.array([y]), "dots")


def _square(title: str, across: str, up: str, lines: list[Line]) -> Chart:
    ticks = [(0, "0"), (0.5, "0.5"), (1, "1")]
    x, y = (Axis(-0.03, 1.03, ticks, label) for label in (across, up))
    return Chart(x, y, lines, title=title, form="square")
