"""What the flagged cases share, in words and pictures."""

from dataclasses import dataclass, field

from amsapr.report.charts import Chart


@dataclass(frozen=True)
class SymbolUse:
    """Pairs are for the two `sides` of `Shared`."""

    symbol: str
    present: tuple[float, float]
    mean_count: tuple[float, float]


@dataclass(frozen=True)
class Shared:
    """A description of the data at the model's marks; it is not itself a tested model.

    Attributes:
        finding: One or two sentences; empty where nothing stands out.
        caption: How to read the charts.
        charts: A sequence logo, or the recurring shape and its spectrum.
        consensus: The logo in letters, for symbols.
        channels: For signals, the one or two channels that the finding is about.
        symbols: The symbols whose use differs most.
        sides: The names of the two sets of cases between which it differs.
    """

    finding: str = ""
    caption: str = ""
    charts: list[Chart] = field(default_factory=list)
    consensus: str = ""
    channels: list[int] = field(default_factory=list)
    symbols: list[SymbolUse] = field(default_factory=list)
    sides: tuple[str, ...] = ()
