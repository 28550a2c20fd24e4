"""Pools: the part of the data that is on the device. Offsets into the rest stay int64, here."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from amsapr import cnn
from amsapr.data.sequences import Sequences
from amsapr.training.encoding import Encoding
from amsapr.training.options import Options

Item = TypeVar("Item")
Result = TypeVar("Result")
_FEWEST_SLOTS, _MOST_SLOTS = 32, 2**15


class Labelled(NamedTuple):
    """Cases with their class numbers, or booleans, and any weights."""

    data: Sequences
    y: np.ndarray
    weights: np.ndarray | None = None


class Pieces(NamedTuple):
    """Stretches of cases, as `[pieces]` int64 arrays."""

    case: np.ndarray
    start: np.ndarray
    length: np.ndarray


@dataclass(frozen=True)
class Feed:
    """Reads `data` into pools. A pool holds `slots` of the largest crop, and comes in few sizes."""

    options: Options
    encoding: Encoding
    data: Sequences

    @property
    def is_streamed(self) -> bool:
        """Whether the data is too large for one pool."""
        return self._room(self.data.lengths).sum() > self._slots * self._span

    def sample(
        self, y: np.ndarray, rng: np.random.Generator, weights: np.ndarray | None = None
    ) -> cnn.Series:
        """All the data, or random stretches of it with as many from every class."""
        lengths = self.data.lengths
        if not self.is_streamed:
            cases = np.arange(len(lengths))
            return self.read(Pieces(cases, np.zeros_like(cases), lengths), y, weights)
        longest = min(2 * self._span, lengths.max())
        crops = max(self.options.check_every * self.options.batch_size, self.options.classes)
        count = min(self._slots * self._span // self._room(longest), crops)
        classes, drawn = np.unique(y), []
        for members in (np.flatnonzero(y == label) for label in classes):
            chances = None if weights is None else weights[members] / weights[members].sum()
            drawn.append(rng.choice(members, count // len(classes), p=chances))
        cases = np.sort(np.concatenate(drawn))
        taken = np.minimum(lengths[cases], longest)
        pieces = Pieces(cases, rng.integers(lengths[cases] - taken + 1), taken)
        return self.read(pieces, y[cases], rows=count * self._room(longest))

    def cover(self) -> Iterator[Pieces]:
        """Every step of every case once, a pool at a time. A case larger than a pool is cut."""
        capacity, lengths = self._slots * self._span, self.data.lengths
        counts = np.maximum(-(-lengths // capacity), 1)
        case = np.repeat(np.arange(len(lengths)), counts)
        index = np.arange(len(case)) - np.repeat(np.cumsum(counts) - counts, counts)
        start, stop = (lengths[case] * i // counts[case] for i in (index, index + 1))
        ends, first = np.r_[0, np.cumsum(self._room(stop - start))], 0
        while first < len(case):
            last = int(np.searchsorted(ends, ends[first] + capacity, side="right")) - 1
            yield Pieces(case[first:last], start[first:last], (stop - start)[first:last])
            first = last

    def read(
        self,
        pieces: Pieces,
        y: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        *,
        rows: int = 0,
    ) -> cnn.Series:
        """A pool with one slot for each piece, and at least `rows` rows."""
        encode, slots = self.encoding.encoder(self.data), _FEWEST_SLOTS
        while slots * self._span < max(rows, self._room(pieces.length).sum()):
            slots *= 4
        slots = min(slots, self._slots)
        cases = [encode(self.rows(*piece)) for piece in zip(*pieces, strict=True)]
        shape = {"rows": slots * self._span, "slots": slots}
        return cnn.pack(self.options.config, cases, labels=y, weights=weights, **shape)

    def rows(self, case: int, start: int, length: int) -> np.ndarray:
        return np.asarray(self.data.case(case)[start : start + length])

    @property
    def _span(self) -> int:
        return self.options.config.span

    @property
    def _slots(self) -> int:
        affordable = self.options.pool_mb * 2**20 // (4 * self.encoding.channels * self._span)
        return int(np.clip(affordable, 4 * self.options.classes, _MOST_SLOTS))

    def _room(self, lengths: np.ndarray | int) -> np.ndarray:
        return np.maximum(lengths, self._span)


def prefetched(make: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map(make, items)`, with the next result made on a thread while this one is in use."""
    with ThreadPoolExecutor(1) as thread:
        ready = None
        for item in items:
            upcoming = thread.submit(make, item)
            if ready is not None:
                yield ready.result()
            ready = upcoming
        if ready is not None:
            yield ready.result()
