"""What `explain` returns: an analysis, and the ways to show and save it."""

import html
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from amsapr.data.labels import spelling
from amsapr.errors import InputError, listing
from amsapr.report import drawing, examples, overview, page, verdict
from amsapr.report.analysis import Analysis
from amsapr.report.cases import case_view, place
from amsapr.report.charts import Chart
from amsapr.report.curves import confusion_chart
from amsapr.storage.atomic import check_target, replacing
from amsapr.wording import channel_name, class_names

if TYPE_CHECKING:
    import pandas as pd


def check_report_target(path: Path) -> None:
    check_target(path, "report", b'<meta name="generator" content="amsapr">')


class Explanation(Analysis):
    """A model's evidence on some cases, as data, as figures and as a page."""

    def to_frame(self) -> "pd.DataFrame":
        """One row for each marked stretch; `start:stop` slices its case."""
        import pandas as pd

        data = self.data
        rows = [
            (
                *(index, data.name(index), self.scores[index], span.start, span.stop),
                place(data, index, span),
                None if span.channel is None else channel_name(data, span.channel),
                *(span.strength, span.reason, self.classes[self.targets[index]]),
            )
            for index, spans in enumerate(self.evidence)
            for span in spans
        ]
        columns = "case id score start stop where channel strength reason class"
        frame = pd.DataFrame(rows, columns=columns.split())
        return frame if len(self.classes) > 2 else frame.drop(columns="class")

    def plot(self, case: int | None = None) -> Figure:
        """A matplotlib figure of a case with its marks; by default of the strongest."""
        index = int(self.margins.argmax()) if case is None else range(len(self.data))[case]
        spans, data = self.marks_of(index)[0], self.data
        is_plain = data.is_symbolic or data.values.shape[1] == 1 or spans
        view = case_view(data, index, spans, () if is_plain else self.shared.channels)
        about = f" of {self.classes[self.targets[index]]}" * (len(self.classes) > 2)
        return _shown(view.drawable(), f"{view.name}: probability{about} {self.scores[index]:.3f}")

    def plot_shared(self, label: Any = None) -> Figure:
        """A figure of the findings, such as logos or waveforms; of one class or of all."""
        each = {spelling(name): shared for name, shared in self.shared_by_class.items()}
        if label is not None and spelling(label) not in each:
            raise InputError(f"there are findings for {listing(each)}, not for {label!r}")
        charts = (self.shared if label is None else each[spelling(label)]).charts
        if not charts:
            raise InputError("the cases share no tested shape or motif that could be drawn")
        return _shown(charts)

    def plot_curves(self) -> Figure:
        """A figure of ROC, precision-recall and calibration."""
        judged = self.outcome
        if judged is None or not (charts := overview.trade_offs(self, judged)):
            raise InputError("curves need labelled cases of the ordinary class and of another")
        return _shown(charts, judged.basis)

    def plot_confusion(self) -> Figure:
        judged = self.outcome or self.best_outcome
        if judged is None:
            raise InputError("a confusion matrix needs labelled cases, or an evaluation")
        chart = confusion_chart(judged.confusion, class_names(self.model.labels))
        return _shown([chart], judged.basis)

    def plot_contributions(self) -> Figure:
        """A figure of what each scale and channel contributes."""
        if not (charts := overview.contributions(self.model)):
            raise InputError("a rule model has no scales; its clauses are the whole model")
        return _shown(charts)

    def save_figures(self, folder: str | os.PathLike, format: str = "svg") -> list[Path]:
        """Writes the page's figures as "svg", "pdf" or "png", and returns their paths.

        Earlier figures of the same names are replaced; any other file is not.
        """
        if format not in drawing.FORMATS:
            raise InputError(f"figures are saved as {listing(drawing.FORMATS)}, not {format!r}")
        figures = {
            Path(folder, f"{name}.{format}"): (charts, title)
            for name, charts, title in self._figures()
            if charts
        }
        for path in figures:
            if path.exists() and not drawing.is_ours(path):
                raise InputError(f"{path} exists and is not an amsapr figure; it was left as it is")
        for path, (charts, title) in figures.items():
            with replacing(path) as file:
                drawing.write(drawing.figure(charts, title), file, format)
        return list(figures)

    def to_html(self) -> str:
        return page.render(self)

    def save(self, path: str | os.PathLike) -> None:
        """Writes the report. An earlier report at `path` is replaced; any other file is not."""
        check_report_target(Path(path))
        text = self.to_html()
        with replacing(Path(path)) as file:
            file.write(text.encode(errors="backslashreplace"))

    def __repr__(self) -> str:
        return "\n".join(verdict.summary(self))

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'

    def _figures(self) -> Iterator[tuple[str, list[Chart], str]]:
        """Each figure's name, charts and title. No name holds any of the user's text."""
        names, is_one = class_names(self.model.labels), len(self.described) == 1
        for target, shared in zip(self.described, self.shared_by_class.values(), strict=True):
            name = "findings" if is_one else f"findings-{target}"
            yield name, shared.charts, "" if is_one else names[target]
        if (judged := self.best_outcome) is not None:
            yield "curves", overview.trade_offs(self, judged), judged.basis
            yield "confusion", [confusion_chart(judged.confusion, names)], judged.basis
        yield "contributions", overview.contributions(self.model), ""
        for number, charts in enumerate(overview.timelines(self), 1):
            yield f"recording-{number}", charts, ""
        for number, card in enumerate(examples.strongest(self), 1):
            yield f"case-{number}", card.view.drawable(), card.view.name


def _shown(charts: Sequence[Chart], title: str = "") -> Figure:
    """A figure that pyplot knows, so that `pyplot.show` and notebooks display it."""
    from matplotlib import pyplot

    return drawing.figure(charts, title, pyplot.figure())
