"""Channels that move together."""

import numpy as np

from amsapr.report.charts import Axis, Chart, Line
from amsapr.report.findings.contrast import Measure, Sign
from amsapr.report.findings.traces import Traces

_MOST_PAIRED = 32


class Coupling(Measure):
    """The correlation of each pair of channels within a case."""

    family, preference = "coupling", 0.03

    def __init__(self, channels: list[Traces]) -> None:
        self._channels = channels[:_MOST_PAIRED]
        self._pairs = np.transpose(np.triu_indices(len(self._channels), 1))
        self.values = np.full((len(channels[0].cases), len(self._pairs)), np.nan)
        for case, row in enumerate(self.values):
            columns = [traces.cases[case] for traces in self._channels]
            length = max(map(len, columns))
            x = np.array([_standard(c) if len(c) else np.full(length, np.nan) for c in columns])
            if length >= 8:
                row[:] = (x @ x.T / length)[tuple(self._pairs.T)]

    def name(self, column: int) -> str:
        return f"the correlation of {self._both(column)}"

    def spelt(self, value: float) -> str:
        return f"{value:.2f}"

    def words(self, sign: Sign) -> str:
        ours, theirs = sign.typical
        how = "move together" if ours > 0 else "move in opposite directions"
        how = how if abs(ours) > abs(theirs) or ours * theirs < -0.1 else "are less in step"
        return f"{self._both(sign.column)} {how}: their correlation is {sign.figures}"

    def picture(self, sign: Sign) -> Chart:
        pair, case = [self._channels[c] for c in self._pairs[sign.column]], sign.typical_cases[0]
        lines = [
            Line.trace(_standard(traces.cases[case][:300]), 0, style, traces.name)
            for traces, style in zip(pair, ("main", "other"), strict=True)
        ]
        across = Axis.steps(0, len(lines[0].x) - 1, pair[0].rate)
        up = Axis.around(np.concatenate([line.y for line in lines]), "deviations")
        title = f"Both channels in a typical {sign.contrast.names[0]} case"
        return Chart(across, up, lines, title=title)

    def _both(self, column: int) -> str:
        return " and ".join(self._channels[channel].name for channel in self._pairs[column])


def _standard(x: np.ndarray) -> np.ndarray:
    return (x - x.mean()) / (x.std() or np.nan)
