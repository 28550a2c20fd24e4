"""The one type that carries ragged cases from a file to a learner."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from amsapr.errors import InputError, listing

NO_SYMBOL = -1
_PER_CASE = (
    "starts",
    "lengths",
    "chain_lengths",
    "ids",
    "labels",
    "groups",
    "units",
    "timeline",
    "sources",
    "positions",
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sequences:
    """Cases of any lengths, each a run of rows of one shared buffer.

    Taking a subset, or cutting a recording into windows, copies no values, and the buffer may be
    a `np.memmap` larger than memory.

    Attributes:
        values: Signals: `[steps, channels]` numbers, NaN in a gap. Symbols: `[steps, slots]`
            indices into `vocabulary`; a step with fewer symbols than slots is filled with
            `NO_SYMBOL`.
        starts: `[cases]` int64, each case's first row in `values`.
        lengths: `[cases]` int64.
        vocabulary: The symbols as text; None for signals.
        chains: The names of a case's several sequences, such as a receptor's two chains. They
            lie end to end in its rows, in this order.
        chain_lengths: `[cases, chains]` int64, which add up to `lengths`.
        channels: The signals' channel names, where known.
        channel_units: Each channel's physical unit, such as "uV"; empty where unknown.
        rate: Samples a second, where known.
        times: `[steps]` datetime64, or seconds as float64, for each row of `values`. They
            rise within a case, except where a clock with no zone is put back an hour.
        zone: The time zone or offset that the file gave; `times` are then in UTC.
        ids: `[cases]` text that names each case to the user.
        labels: `[cases]` labels as the user gave them.
        groups: `[cases]`; cases of one group are never on both sides of a split.
        units: `[cases]` int64, equal for cases that are not independent; `fit` works them out.
        kept_together: What those units join, in words; None for a subset or a caller's own.
        timeline: `[cases]` int64, where overlapping cases start, on an axis with the recordings
            far apart; worked out with `units`.
        sources: `[cases]` the file that each case came from.
        positions: `[cases]` int64: a window's first sample in its recording, else the case's line.
        lines: `[steps]` int64, the line of its file that each row of `values` came from.
        case_attributes: By name, `[cases]` of what is known of a case from its first step on:
            float64 with NaN where missing, or text objects with "" where missing.
        step_attributes: Likewise `[steps]`, for each row of `values`.
        windowed: The cases are windows of long recordings, one recording per source.
        running: The cases are prefixes of longer ones, as seen while those ran.
        read_options: How `read` read the files, as JSON values; its `like` takes them back.
    """

    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    vocabulary: tuple[str, ...] | None = None
    chains: tuple[str, ...] | None = None
    chain_lengths: np.ndarray | None = None
    channels: tuple[str, ...] | None = None
    channel_units: tuple[str, ...] | None = None
    rate: float | None = None
    times: np.ndarray | None = None
    zone: str | None = None
    ids: np.ndarray | None = None
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    units: np.ndarray | None = None
    kept_together: str | None = None
    timeline: np.ndarray | None = None
    sources: np.ndarray | None = None
    positions: np.ndarray | None = None
    lines: np.ndarray | None = None
    case_attributes: dict[str, np.ndarray] | None = None
    step_attributes: dict[str, np.ndarray] | None = None
    windowed: bool = False
    running: bool = False
    read_options: dict[str, Any] | None = None

    @classmethod
    def packed(cls, values: np.ndarray, lengths: Any, **details: Any) -> "Sequences":
        """Cases that lie end to end in `values`."""
        lengths = np.asarray(lengths, np.int64)
        return cls(values=values, starts=np.cumsum(lengths) - lengths, lengths=lengths, **details)

    @property
    def is_symbolic(self) -> bool:
        return self.vocabulary is not None

    @property
    def shape(self) -> tuple[int]:
        """With a shape, scikit-learn takes subsets by index instead of case by case."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[np.ndarray]:
        for start, length in zip(self.starts.tolist(), self.lengths.tolist(), strict=True):
            yield self.values[start : start + length]

    def __getitem__(self, which: Any) -> "Sequences":
        """The cases chosen by an index, indices, a mask or a slice."""
        if isinstance(which, int | np.integer):
            which = [which]
        columns = {name: getattr(self, name) for name in _PER_CASE}
        chosen = {name: column[which] for name, column in columns.items() if column is not None}
        if self.case_attributes:
            chosen["case_attributes"] = {k: v[which] for k, v in self.case_attributes.items()}
        return replace(self, **chosen, kept_together=None)

    def __repr__(self) -> str:
        if self.vocabulary is None:
            content = f"channels={self.values.shape[1]}"
        else:
            content = f"symbols={len(self.vocabulary)}"
        return f"Sequences(cases={len(self)}, steps={self.lengths.sum()}, {content})"

    def case(self, index: int) -> np.ndarray:
        """One case's rows, `[length, channels or slots]`, as a view."""
        return self.values[self.starts[index] : self.starts[index] + self.lengths[index]]

    def chain(self, name: str) -> "Sequences":
        """Each case's sequence of that name, as a view."""
        if self.chains is None or self.chain_lengths is None or name not in self.chains:
            has = f"the chains {listing(self.chains)}" if self.chains else "one sequence a case"
            raise InputError(f"the chain {name!r} is needed, but the data has {has}")
        place = self.chains.index(name)
        starts = self.starts + self.chain_lengths[:, :place].sum(axis=1)
        lengths = self.chain_lengths[:, place]
        return replace(self, starts=starts, lengths=lengths, chains=None, chain_lengths=None)

    def with_chains(self, names: tuple[str, ...]) -> "Sequences":
        """With just these chains, in this order."""
        if names == self.chains:
            return self
        parts = [self.chain(name) for name in names]
        starts = np.column_stack([part.starts for part in parts])
        lengths = np.column_stack([part.lengths for part in parts])
        rows = Sequences(values=self.values, starts=starts.ravel(), lengths=lengths.ravel()).rows()
        totals = lengths.sum(axis=1)
        packed = replace(self, values=self.values[rows], starts=np.cumsum(totals) - totals)
        return replace(packed, lengths=totals, chains=names, chain_lengths=lengths, lines=None)

    def name(self, index: int) -> str:
        """The case's id, or its index where there are no ids."""
        return str(index if self.ids is None else self.ids[index])

    def rows(self) -> np.ndarray:
        """The row in `values` of every step of every case, in order."""
        shifts = self.starts - (np.cumsum(self.lengths) - self.lengths)
        return np.arange(self.lengths.sum()) + np.repeat(shifts, self.lengths)

    def row_cases(self) -> np.ndarray:
        """The index of the case of each of `rows()`."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def compact(self) -> "Sequences":
        """The cases alone, end to end, without their details. Copies values only if it must."""
        ends = self.starts + self.lengths
        in_place = len(self) and (self.starts[1:] == ends[:-1]).all()
        values = self.values[self.starts[0] : ends[-1]] if in_place else self.values[self.rows()]
        kept = ("vocabulary", "chains", "chain_lengths", "channels", "rate")
        return Sequences.packed(values, self.lengths, **{k: getattr(self, k) for k in kept})
