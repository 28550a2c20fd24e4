"""What a model was trained on, and the check of new data against it."""

from dataclasses import dataclass, replace

import numpy as np

from amsapr.data.sequences import NO_SYMBOL, Sequences
from amsapr.errors import InputError, listing, notify

RATE_TOLERANCE = 0.01
_ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Schema:
    """The kind and layout of the training data. `length` is its median case length."""

    width: int
    length: int
    vocabulary: tuple[str, ...] | None
    channels: tuple[str, ...] | None
    rate: float | None

    @classmethod
    def of(cls, data: Sequences) -> "Schema":
        """The schema of training data, which is refused if it cannot be learnt from."""
        width, length = data.values.shape[1], int(np.median(data.lengths))
        if not data.is_symbolic and width >= 100 and width > 8 * data.lengths.max():
            raise InputError(
                f"cases have {length} steps of {width} channels. If X is "
                "[cases, channels, time], pass channels_first=True"
            )
        _check_cases(data)
        return cls(width, length, data.vocabulary, data.channels, data.rate)

    def conform(self, data: Sequences) -> Sequences:
        """`data` with its channels in the training order. Symbols keep their own vocabulary."""
        if data.is_symbolic != (self.vocabulary is not None):
            kinds = ("numeric signals", "symbol sequences")
            raise InputError(
                f"the model was trained on {kinds[not data.is_symbolic]}, "
                f"but was given {kinds[data.is_symbolic]}"
            )
        if data.is_symbolic:
            self._notify_unseen(data)
            return data
        if self.rate and data.rate and abs(data.rate / self.rate - 1) > RATE_TOLERANCE:
            raise InputError(
                f"the model was trained at {self.rate:g} Hz, but the data is at {data.rate:g} Hz; "
                "resample it first"
            )
        data = self._with_channels(data)
        _check_cases(data)
        return replace(data, channels=self.channels, rate=self.rate or data.rate)

    def _with_channels(self, data: Sequences) -> Sequences:
        if self.channels and data.channels and self.channels != data.channels:
            if missing := [name for name in self.channels if name not in data.channels]:
                raise InputError(
                    f"the model needs the channels {listing(missing)}; "
                    f"the data has {listing(data.channels)}"
                )
            order = [data.channels.index(name) for name in self.channels]
            return replace(data, values=data.values[:, order])
        if data.values.shape[1] != self.width:
            swapped = (data.lengths == self.width).all()
            raise InputError(
                f"the model was trained on {self.width} channels, but the data has "
                f"{data.values.shape[1]}" + ("; check channels_first" if swapped else "")
            )
        return data

    def _notify_unseen(self, data: Sequences) -> None:
        known, given = set(self.vocabulary or ()), data.vocabulary or ()
        if known.issuperset(given):
            return
        ids = data.values[data.rows()]
        counts = np.bincount(ids[ids != NO_SYMBOL], minlength=len(given))
        unseen = {s: n for s, n in zip(given, counts, strict=True) if n and s not in known}
        if unseen:
            notify(f"{sum(unseen.values())} symbols were never seen in training: {listing(unseen)}")


def _check_cases(data: Sequences) -> None:
    """Refuses a signal with no values or an infinite one."""
    if data.is_symbolic:
        return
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
