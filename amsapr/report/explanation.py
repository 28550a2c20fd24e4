"""What `explain` returns."""

import html
import os
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from amsapr.data.calibration import log_odds_of, probability
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.errors import InputError
from amsapr.evaluation.result import Evaluation
from amsapr.model import Model
from amsapr.report import page
from amsapr.report.cases import case_view, place
from amsapr.report.charts import figure
from amsapr.report.curves import curves
from amsapr.report.deletion import Deletion, deletion
from amsapr.report.motifs import shared_motif
from amsapr.report.outcome import Outcome, outcome
from amsapr.report.shapes import shared_shape
from amsapr.report.shared import Shared
from amsapr.report.symbols import with_symbols
from amsapr.report.verdict import finding, trust
from amsapr.report.words import channel_name
from amsapr.storage.atomic import check_target, replacing

if TYPE_CHECKING:
    import pandas as pd

_SAMPLED_SIGNALS, _SAMPLED_SEQUENCES, _SAMPLED_VALUES = 100, 400, 4_000_000
_SCATTERED = 10  # marks for one reason
_SHORTEST_MOTIF = 3


def check_report_target(path: Path) -> None:
    check_target(path, "report", b'<meta name="generator" content="amsapr">')


class Explanation:
    """A model's evidence on some cases. Each part is worked out when it is first asked for.

    Attributes:
        scores: `[cases]`, the probability of the positive class.
        flagged: `[cases]`, whether the model calls the case positive.
        is_positive: `[cases]`, what the labels say; None without labels.
    """

    def __init__(
        self, model: Model, data: Sequences, y: Any = None, evaluation: Evaluation | None = None
    ) -> None:
        self.model, self.evaluation = model, evaluation
        self.data = model.schema.conform(data)
        self.log_odds = log_odds_of(model.scorer.log_probabilities(self.data))
        self.scores, self.flagged = probability(self.log_odds), self.log_odds > model.threshold
        self.is_positive = _truth(model, data, y)

    @cached_property
    def evidence(self) -> list[list[Span]]:
        """For each case its marked stretches, strongest first."""
        return self.evidence_of(slice(None))

    def evidence_of(self, cases: Any) -> list[list[Span]]:
        chosen = self.data[cases]
        return self.model.scorer.evidence(chosen) if len(chosen) else []

    def marks_of(self, cases: Any) -> list[list[Span]]:
        """The evidence that is drawn, lined up and deleted."""
        evidence = self.evidence_of(cases)
        return list(map(_legible, evidence)) if self.data.is_symbolic else evidence

    @cached_property
    def outcome(self) -> Outcome | None:
        """The scores that can be held against the labels, and whether they are held-out."""
        if self.is_positive is None:
            return None
        threshold = self.model.threshold
        return outcome(self.data, self.is_positive, self.log_odds, threshold, self.evaluation)

    @cached_property
    def shared(self) -> Shared:
        """What the flagged cases have in common."""
        if self.flagged.all() or not self.flagged.any() or not len(self._ordinary):
            return Shared()
        if not self.data.is_symbolic:
            return shared_shape(*self._marked, self._ordinary)
        motif = shared_motif(*self._marked)
        if len(motif.consensus.replace(".", "")) >= _SHORTEST_MOTIF:
            return motif
        # By label where possible: the cases that a rule flags have its symbols by definition.
        sides, names = self.is_positive, ("positive", "negative")
        if sides is None or sides.all() or not sides.any():
            sides, names = self.flagged, ("flagged", "unflagged")
        ours, theirs = (self.data[self._sample(np.flatnonzero(s))] for s in (sides, ~sides))
        return with_symbols(motif, ours, theirs, names) if len(ours) and len(theirs) else motif

    @cached_property
    def deletion(self) -> Deletion | None:
        """What deleting the marks does to the score; None without marked and ordinary cases."""
        (marked, evidence), ordinary = self._marked, self._ordinary
        if not len(marked) or not len(ordinary):
            return None
        return deletion(self.model.scorer, marked, evidence, ordinary)

    def rightly(self, *, flagged: bool) -> np.ndarray:
        """The flagged or unflagged cases, less those that the labels contradict, unless all."""
        chosen = self.flagged == flagged
        agreed = chosen if self.is_positive is None else chosen & (self.is_positive == flagged)
        return np.flatnonzero(agreed if agreed.any() else chosen)

    def _sample(self, cases: np.ndarray) -> np.ndarray:
        """A bounded few of the cases. Windows that overlap would agree with one another."""
        data = self.data
        most = _SAMPLED_SEQUENCES if data.is_symbolic else _SAMPLED_SIGNALS
        affordable = _SAMPLED_VALUES / max(1, data.lengths.mean() * data.values.shape[1])
        if data.windowed:
            cases = cases[np.unique(data.starts[cases] // data.lengths.max(), True)[1]]
        cases = np.random.default_rng(0).permutation(cases[data.lengths[cases] > 0])
        return cases[: int(np.clip(affordable, 4, most))]

    @cached_property
    def _ordinary(self) -> Sequences:
        return self.data[self._sample(self.rightly(flagged=False))]

    @cached_property
    def _marked(self) -> tuple[Sequences, list[list[Span]]]:
        """The sampled flagged cases that have marks, and their marks."""
        cases = self._sample(self.rightly(flagged=True))
        marks = self.marks_of(cases)
        return self.data[cases[np.array(list(map(bool, marks)), bool)]], list(filter(None, marks))

    def to_frame(self) -> "pd.DataFrame":
        """One row for each marked stretch; `start:stop` slices its case."""
        import pandas as pd

        data = self.data
        rows = [
            (
                *(index, data.name(index), self.scores[index], span.start, span.stop),
                place(data, index, span),
                None if span.channel is None else channel_name(data, span.channel),
                *(span.strength, span.reason),
            )
            for index, spans in enumerate(self.evidence)
            for span in spans
        ]
        columns = "case id score start stop where channel strength reason"
        return pd.DataFrame(rows, columns=columns.split())

    def plot(self, case: int | None = None) -> Any:
        """A matplotlib figure of a case with its marks; by default of the strongest."""
        index = int(self.log_odds.argmax()) if case is None else range(len(self.data))[case]
        channels = () if self.data.is_symbolic else self.shared.channels
        view = case_view(self.data, index, self.marks_of(index)[0], channels)
        drawing = figure(view.drawable())
        drawing.suptitle(f"{view.name}: probability {self.scores[index]:.3f}", parse_math=False)
        return drawing

    def plot_shared(self) -> Any:
        """A figure of the sequence logo, or of the recurring shape and its spectrum."""
        if not self.shared.charts:
            raise InputError("the flagged cases share no shape or motif that could be drawn")
        return figure(self.shared.charts)

    def plot_curves(self) -> Any:
        """A figure of ROC, precision-recall and calibration."""
        judged = self.outcome
        if judged is None or not judged.has_both_classes:
            raise InputError("curves need labelled cases of both classes")
        drawing = figure(curves(judged.is_positive, judged.log_odds, judged.predicted))
        drawing.suptitle(judged.basis)
        return drawing

    def to_html(self) -> str:
        return page.render(self)

    def save(self, path: str | os.PathLike) -> None:
        """Writes the report. An earlier report at `path` is replaced; any other file is not."""
        check_report_target(Path(path))
        text = self.to_html()
        with replacing(Path(path)) as file:
            file.write(text.encode(errors="backslashreplace"))

    def __repr__(self) -> str:
        doubts = trust(self)
        return "\n".join([*finding(self), *doubts.sentences, *doubts.warnings])

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'


def _legible(spans: list[Span]) -> list[Span]:
    """A count of common letters marks half a sequence, and would hide a motif beside it."""
    counts = Counter(span.reason for span in spans)
    kept = [span for span in spans if counts[span.reason] <= _SCATTERED] or spans
    return sorted(kept, key=lambda span: (-span.strength, span.start - span.stop))


def _truth(model: Model, data: Sequences, y: Any) -> np.ndarray | None:
    given = data.labels if y is None else y
    if given is None:
        return None
    is_positive = model.labels.is_positive(given)
    if len(is_positive) != len(data):
        raise InputError(f"there are {len(data)} cases but {len(is_positive)} labels")
    # Labels that a reader took from file names may have nothing to do with the model's.
    foreign = y is None and not is_positive.any() and model.labels.negative not in given.tolist()
    return None if foreign else is_positive
