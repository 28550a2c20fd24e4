"""Properties of one beat of a case: its width, height and timing."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from amsapr.report.charts import Chart
from amsapr.report.findings import pictures
from amsapr.report.findings.contrast import Measure, Sign
from amsapr.report.findings.rhythm import FEWEST_FOR_RHYTHM, Irregularity, OfBeats, Rate, WaveBefore
from amsapr.report.findings.trains import Beats, Train


class OfOneBeat(OfBeats):
    """Of the beat that `which` picks: "main", "middle", "widest", "earliest" or "typical"."""

    def __init__(self, beats: Beats, which: str) -> None:
        self.which = which
        self.preference += 0.05 * (which == "middle")  # one beat for all of a cause's findings
        super().__init__(beats)

    def figure(self, train: Train, x: np.ndarray) -> float:
        return self.of_beat(train, self._pick(train)) if len(train.places) else np.nan

    @abstractmethod
    def of_beat(self, train: Train, beat: int) -> float: ...

    @property
    def _places(self) -> np.ndarray:
        return np.array(
            [t.places[self._pick(t)] if len(t.places) else 0 for t in self.beats.trains]
        )

    def _pick(self, train: Train) -> int:
        if self.which == "middle":
            return int(np.abs(train.places - train.length / 2).argmin())
        if self.which == "earliest":
            return int(np.r_[train.length, train.intervals].argmin())
        by_width = np.argsort(train.widths)
        return int(by_width[-1 if self.which == "widest" else len(by_width) // 2])

    @property
    def subject(self) -> str:
        return f"the {self.which} {self.beats.noun}{self.beats.where}"

    def picture(self, sign: Sign) -> Chart:
        reach, title = int(0.5 * self.beats.interval), f"T{self.subject[1:]}"
        return pictures.waveforms(sign, self.traces, self._places, reach, title)


class Width(OfOneBeat):
    family, preference = "beat width", 0.3

    def of_beat(self, train: Train, beat: int) -> float:
        return train.widths[beat]

    def name(self, column: int) -> str:
        return f"the width of {self.subject}"

    def spelt(self, value: float) -> str:
        return self.traces.lasting(value) if self.traces.rate else f"{value:.1f} samples"

    def words(self, sign: Sign) -> str:
        ours, theirs = map(self.spelt, sign.typical)
        side = sign.either("wide", "narrow")
        return f"{self.subject} is {side}: {ours} at half height, against {theirs}"


class Height(OfOneBeat):
    family = "beat height"

    def of_beat(self, train: Train, beat: int) -> float:
        return train.heights[beat]

    def name(self, column: int) -> str:
        return f"the height of {self.subject}"

    def spelt(self, value: float) -> str:
        return f"{value:.3g}"

    def words(self, sign: Sign) -> str:
        ours, theirs = sign.typical
        how = "is larger" if abs(ours) > abs(theirs) else "is smaller"
        how = "points the other way" if ours * theirs < 0 else how
        return f"{self.subject} {how}: its height is {self.traces.pair(ours, theirs)}"


class Prematurity(OfOneBeat):
    """The interval before a beat, over the mean of the case's other intervals."""

    family = "beat timing"

    def __init__(self, beats: Beats, which: str) -> None:
        super().__init__(beats, which)
        # In a long train, one early beat and an irregular rhythm are much the same finding.
        if which == "earliest":
            self.family, self.preference = Irregularity.family, 0.1

    def of_beat(self, train: Train, beat: int) -> float:
        if beat == 0 or len(train.places) < 3:
            return np.nan
        return train.intervals[beat - 1] / np.delete(train.intervals, beat - 1).mean()

    @property
    def subject(self) -> str:
        return f"the {self.which} {self.beats.noun}"

    def picture(self, sign: Sign) -> Chart:
        return pictures.typical_pair(sign, self.traces, int(5 * self.beats.interval), self._places)

    def name(self, column: int) -> str:
        return f"the interval before {self.subject}, over the others"

    def words(self, sign: Sign) -> str:
        ours, theirs = map(self.spelt, sign.typical)
        return (
            f"{self.subject} comes {sign.either('late', 'early')}: the interval before it is "
            f"{ours} of the case's other intervals, against {theirs}"
        )


def measures_of_beats(beats: Beats) -> Iterator[Measure]:
    yield from (kind(beats) for kind in (Rate, Irregularity, WaveBefore))
    # In a long train one odd beat is mostly an artefact, and the middle one is nobody's choice.
    is_short = beats.traces.length < 2 * FEWEST_FOR_RHYTHM * beats.interval
    for which in ("middle", "widest") if is_short else ("typical", "widest"):
        yield from (Width(beats, which), Height(beats, which))
    for which in ("middle", "widest") if is_short else ("earliest",):
        yield Prematurity(beats, which)
