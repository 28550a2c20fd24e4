"""From stored rows to the network's inputs, on the host."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from amsapr.cnn.series import LARGEST
from amsapr.data.moments import FILL, centre_and_spread
from amsapr.data.sequences import NO_SYMBOL, Sequences

MAX_SYMBOLS = 256
_VALUES_MEASURED = 2**21
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Encoding:
    """Signals become `(x - centre) * gain`; symbols become one channel for each of `symbols`.

    One centre and gain serve all cases, so a case keeps its own level and spread. Steps with no
    value in any channel are left out, and any other missing or fill value counts as the centre.
    """

    centre: np.ndarray
    gain: np.ndarray
    symbols: tuple[str, ...] | None = None

    @classmethod
    def of(cls, data: Sequences) -> "Encoding":
        """From training data; from a fixed random sample of its rows if it is large."""
        rows = data.values[_sample_rows(data)]
        if data.vocabulary is not None:
            counts = np.bincount(rows[rows != NO_SYMBOL], minlength=len(data.vocabulary))
            commonest = np.argsort(-counts, kind="stable")[:MAX_SYMBOLS]
            symbols = tuple(data.vocabulary[i] for i in commonest if counts[i])
            width = max(len(symbols), 1)
            return cls(np.zeros(width), np.ones(width), symbols)
        centre, spread = centre_and_spread(data, np.random.default_rng(0))
        # A channel that never moved teaches nothing, so it may not sway a score later.
        has_moved = np.fmin.reduce(rows) < np.fmax.reduce(rows)
        return cls(centre, has_moved / spread)

    @property
    def channels(self) -> int:
        return len(self.centre)

    def encoder(self, data: Sequences) -> Callable[[np.ndarray], np.ndarray]:
        """A function from rows of `data.values` to float32 `[steps present, channels]`."""
        if self.symbols is None:
            return self._standardised
        channel_of = {symbol: channel for channel, symbol in enumerate(self.symbols)}
        # Unknown symbols and NO_SYMBOL, the last index, go to a spare channel that is cut off.
        table = np.array([*(channel_of.get(s, -1) for s in data.vocabulary or ()), -1])

        def one_hot(rows: np.ndarray) -> np.ndarray:
            encoded = np.zeros((len(rows), self.channels + 1), np.float32)
            np.put_along_axis(encoded, table[rows], 1, axis=1)
            return encoded[:, :-1] if len(rows) else np.zeros((1, self.channels), np.float32)

        return one_hot

    def _standardised(self, rows: np.ndarray) -> np.ndarray:
        encoded = np.empty(rows.shape, np.float32)
        # In float64, which keeps `1e9 + sin t`; in pieces that stay in the processor's cache.
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            encoded[part] = np.clip((rows[part] - self.centre) * self.gain, -LARGEST, LARGEST)
        if len(rows) and np.fmax.reduce(np.abs(encoded), axis=None) == LARGEST:
            encoded[(np.abs(encoded) == LARGEST) & (np.abs(rows) >= np.float64(FILL))] = 0
        if rows.dtype.kind == "f" and np.isnan(encoded).any():
            return np.nan_to_num(encoded[present(rows)])
        return encoded


def present(rows: np.ndarray) -> np.ndarray:
    """The indices of the steps that the network sees."""
    return np.flatnonzero(~np.isnan(rows).all(axis=1))


def _sample_rows(data: Sequences) -> np.ndarray:
    ends, count = np.cumsum(data.lengths), max(_VALUES_MEASURED // data.values.shape[1], 4096)
    if ends[-1] <= count:
        return data.rows()
    steps = np.sort(np.random.default_rng(0).integers(ends[-1], size=count))
    case = np.searchsorted(ends, steps, side="right")
    return data.starts[case] + steps - (ends - data.lengths)[case]
