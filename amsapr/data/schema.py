"""What a model was trained on, and the check of new data against it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.buffer import with_columns
from amsapr.data.clock import duration, spacing
from amsapr.data.letters import ignores_case, in_case_of
from amsapr.data.moments import without_fill_values
from amsapr.data.physical import conversion
from amsapr.data.ranges import DEPARTURES, Range, departures, ranges_of
from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.errors import InputError, listing, notify

RATE_TOLERANCE = 0.01
_SPACING_TOLERANCE = 2  # times, for uneven samples
_ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Schema:
    """The kind, layout and range of the training data.

    Attributes:
        length: The median length of its cases.
        channel_units: The physical units to which new data is converted; empty where unknown.
        ranges: For each channel that the model relies on, its range; None for the others.
        ignores_case: New symbols are read in the letter case of `vocabulary`.
        chains: The names of a case's several sequences.
    """

    width: int
    length: int
    vocabulary: tuple[str, ...] | None
    channels: tuple[str, ...] | None
    rate: float | None
    channel_units: tuple[str, ...] | None = None
    ranges: tuple[Range | None, ...] = ()
    ignores_case: bool = False
    chains: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        """A saved range comes back as a list."""
        object.__setattr__(self, "ranges", tuple(r and Range(*r) for r in self.ranges))

    @classmethod
    def of(cls, data: Sequences) -> "Schema":
        """The schema of training data, which is refused if it cannot be learnt from."""
        width, length = data.values.shape[1], int(np.median(data.lengths))
        layout = width, length, data.vocabulary, data.channels, data.rate
        if data.is_symbolic:
            return cls(*layout, ignores_case=ignores_case(data), chains=data.chains)
        _check_cases(data)
        return cls(*layout, data.channel_units, ranges_of(data))

    def relying_on(self, channels: Collection[int]) -> "Schema":
        """For a model that reads only these channels, and so minds nothing in the others."""
        kept = (r if index in channels else None for index, r in enumerate(self.ranges))
        return replace(self, ranges=tuple(kept))

    def conform(self, data: Sequences) -> Sequences:
        """`data` as a scorer needs it, with a notice of whatever is unlike the training data."""
        data = self.aligned(data)
        if data.is_symbolic:
            self._notify_unseen(data)
        else:
            _check_cases(data)
            self._notify_unlike(data)
        return data

    def aligned(self, data: Sequences) -> Sequences:
        """`data` in the training data's order of channels, units and letter case."""
        if data.is_symbolic != (self.vocabulary is not None):
            kinds = ("numeric signals", "symbol sequences")
            raise InputError(
                f"the model was trained on {kinds[not data.is_symbolic]}, "
                f"but was given {kinds[data.is_symbolic]}"
            )
        if data.chains and not self.chains:
            raise InputError(
                "the model was trained on one sequence a case, but the data has the chains "
                f"{listing(data.chains)}"
            )
        if self.chains:
            data = data.with_chains(self.chains)
        if self.vocabulary is not None:
            is_caseless = self.ignores_case or (data.read_options or {}).get("keep_case") is False
            return in_case_of(self.vocabulary, data) if is_caseless else data
        self._check_rate(data.rate, None if data.rate else spacing(data))
        data = self._in_units(without_fill_values(self._with_channels(data)))
        return replace(data, channels=self.channels, rate=self.rate or data.rate)

    def unlike_training(self, data: Sequences) -> list[dict[str, str]]:
        """For each case, its channels that are dead or far out of range, and what is wrong."""
        codes = departures(self.aligned(data), self.ranges, self.length)
        marks: list[dict[str, str]] = [{} for _ in codes]
        for case in np.flatnonzero(codes.any(axis=1)).tolist():
            marks[case] = self.named(codes[case])
        return marks

    def named(self, codes: np.ndarray) -> dict[str, str]:
        """One row of `departures` in words."""
        return {self.channel_name(c): DEPARTURES[codes[c]] for c in np.flatnonzero(codes).tolist()}

    def channel_name(self, channel: int) -> str:
        if self.channels:
            return self.channels[channel]
        return "the signal" if self.width == 1 else f"channel {channel}"

    def _check_rate(self, rate: float | None, seconds_apart: float | None) -> None:
        """Refuses samples at another rate, or uneven ones at quite another spacing."""
        if not self.rate:
            return
        if rate and abs(rate / self.rate - 1) > RATE_TOLERANCE:
            raise InputError(
                f"the model was trained at {self.rate:g} Hz, but the data is at {rate:g} Hz; "
                "resample it first"
            )
        if seconds_apart and abs(np.log(seconds_apart * self.rate)) > np.log(_SPACING_TOLERANCE):
            raise InputError(
                f"the model was trained on a sample every {duration(1, self.rate)}, but the data "
                f"has one about every {duration(seconds_apart, 1)}; resample it first"
            )

    def _with_channels(self, data: Sequences) -> Sequences:
        if self.channels and data.channels and self.channels != data.channels:
            if missing := [name for name in self.channels if name not in data.channels]:
                raise InputError(
                    f"the model needs the channels {listing(missing)}; "
                    f"the data has {listing(data.channels)}"
                )
            order = [data.channels.index(name) for name in self.channels]
            units = data.channel_units and tuple(data.channel_units[index] for index in order)
            return replace(data, values=with_columns(data.values, order), channel_units=units)
        if data.values.shape[1] != self.width:
            swapped = (data.lengths == self.width).all()
            raise InputError(
                f"the model was trained on {self.width} channels, but the data has "
                f"{data.values.shape[1]}" + ("; check channels_first" if swapped else "")
            )
        return data

    def _in_units(self, data: Sequences) -> Sequences:
        if not (self.channel_units and data.channel_units):
            return data
        pairs = enumerate(zip(data.channel_units, self.channel_units, strict=True))
        factors, offsets = np.array([self._conversion(c, *pair) for c, pair in pairs]).T
        if (factors != 1).any() or offsets.any():
            kind = np.result_type(data.values, np.float32)
            data = replace(data, values=data.values * factors.astype(kind) + offsets.astype(kind))
        return replace(data, channel_units=self.channel_units)

    def _conversion(self, channel: int, given: str, wanted: str) -> tuple[float, float]:
        name = self.channel_name(channel)
        try:
            found = conversion(given, wanted)
        except InputError as error:
            raise InputError(f"{name}: {error}, the unit of the training data") from None
        if found is None:
            notify(f"{name} is in {given!r}, not {wanted!r} as in training, and is used as it is")
        return found or (1.0, 0.0)

    def _notify_unlike(self, data: Sequences) -> None:
        codes = departures(data, self.ranges, self.length)
        if len(marked := np.flatnonzero(codes.any(axis=1))):
            examples = (f"{data.name(c)} ({in_words(self.named(codes[c]))})" for c in marked[:3])
            others = " and others" if len(marked) > 3 else ""
            notify(
                f"{len(marked):,} of {len(data):,} cases are unlike the training data, so their "
                f"scores cannot be trusted: case {', case '.join(examples)}{others}"
            )

    def _notify_unseen(self, data: Sequences) -> None:
        known, given = set(self.vocabulary or ()), data.vocabulary or ()
        if known.issuperset(given):
            return
        ids = data.values[data.rows()]
        counts = np.bincount(ids[ids != NO_SYMBOL], minlength=len(given))
        unseen = {s: n for s, n in zip(given, counts, strict=True) if n and s not in known}
        if unseen:
            notify(f"{sum(unseen.values())} symbols were never seen in training: {listing(unseen)}")


def in_words(marks: dict[str, str]) -> str:
    """One case's marks from `Schema.unlike_training`."""
    return "; ".join(f"{channel} is {what}" for channel, what in marks.items())


def _check_cases(data: Sequences) -> None:
    """Refuses a signal with no values or an infinite one."""
    is_compact = data.lengths.all() and 0 < len(data.values) <= data.lengths.sum()
    if is_compact and np.isfinite([data.values.min(), data.values.max()]).all():
        return  # far quicker than a look at each of many short cases
    for index, case in enumerate(data):
        has_value = False
        for start in range(0, len(case), _ROWS_AT_ONCE):
            part = case[start : start + _ROWS_AT_ONCE]
            finite = np.isfinite(part)
            if not finite.all() and np.isinf(part).any():
                raise InputError(f"case {data.name(index)} contains infinity")
            has_value = has_value or bool(finite.any())
        if not has_value:
            raise InputError(f"case {data.name(index)} is empty: it has no values, or only NaN")
