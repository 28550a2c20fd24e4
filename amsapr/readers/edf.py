"""EDF, EDF+ and BDF recordings, and their annotations."""

import datetime
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.arrays import chosen_channels, one_recording
from amsapr.readers.buffer import BLOCK_BYTES, gathered
from amsapr.readers.cells import key
from amsapr.readers.parts import Part
from amsapr.readers.request import Request
from amsapr.readers.sources import Source
from amsapr.readers.text import suffix, unzipped

Annotations = list[tuple[float, float, str]]

_MARKERS = ("eventmarker", "marker", "status", "trigger", "event", "events", "stim")


def read_edf(source: Source, request: Request) -> Part:
    edf, annotations, start = open_edf(source.origin)
    if not edf.signals:
        raise InputError(
            f"{source.name} holds annotations but no signals; read the recording that it "
            "belongs to, and give this file as `incidents`"
        )
    if not edf.is_continuous:
        raise InputError(
            f"{source.name} is a discontinuous recording (EDF+D), with gaps in time between its "
            "records; export each unbroken stretch as a file of its own"
        )
    if not edf.num_data_records:
        raise InputError(f"{source.name} has no data records; is the file cut off?")
    names = _distinct([signal.label for signal in edf.signals])
    markers = [] if request.options.channels else [n for n in names if key(n) in _MARKERS]
    if markers:
        request.show("left out", ", ".join(f"{name!r} (marks events)" for name in markers))
    ignored = [*request.options.ignore, *markers]
    chosen = chosen_channels(names, request.options.channels, ignored, source.name)
    signals = [edf.signals[index] for index in chosen]
    rate = max(signal.sampling_frequency for signal in signals)
    for signal in (signal for signal in signals if signal.sampling_frequency < rate):
        example = f"{signal.label!r} at {signal.sampling_frequency:g} Hz, not {rate:g}"
        request.remark("slower signals hold each value until their next", example)
    values = gathered(_blocks(edf, signals))
    channels = tuple(names[index] for index in chosen)
    units = tuple(signal.physical_dimension.strip() for signal in signals)
    data = one_recording(values, source, channels=channels, channel_units=units, rate=float(rate))
    return Part("recordings", data, annotations=annotations, start=start)


def open_edf(path: Path) -> tuple[Any, Annotations, np.datetime64 | None]:
    """The file, its annotations, and when it starts unless the date is withheld."""
    import edfio

    read = edfio.read_bdf if suffix(path) == ".bdf" else edfio.read_edf
    with unzipped(path) as plain, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            edf: Any = read(plain, header_encoding="latin-1")
            annotations = [(a.onset, a.onset + (a.duration or 0), a.text) for a in edf.annotations]
        except Exception as error:  # edfio raises whatever a damaged field leads to
            raise InputError(f"{path} is not a whole EDF file: {error}") from None
        try:
            start = np.datetime64(datetime.datetime.combine(edf.startdate, edf.starttime), "us")
        except ValueError:
            start = None
    # A recorder that does not know the length in advance writes -1.
    for message in (str(warning.message) for warning in caught):
        if "data record" in message and "indicates -1" not in message:
            raise InputError(f"{path} is cut off or damaged: {message.split('. ')[0]}")
    return edf, annotations, start


def _blocks(edf: Any, signals: list[Any]) -> Iterator[np.ndarray]:
    per_record = max(signal.samples_per_data_record for signal in signals)
    at_once = max(BLOCK_BYTES // (4 * per_record * len(signals)), 1)
    for first in range(0, edf.num_data_records, at_once):
        last = min(first + at_once, edf.num_data_records)
        rows = (last - first) * per_record
        block = np.empty((len(signals), rows), np.float32)
        for index, signal in enumerate(signals):
            part = signal.get_data_slice(*(n * edf.data_record_duration for n in (first, last)))
            block[index] = part if len(part) == rows else part[np.arange(rows) * len(part) // rows]
        yield block.T


def _distinct(names: list[str]) -> list[str]:
    """A montage may list one signal twice; the second becomes "name (2)"."""
    counts = [names[: index + 1].count(name) for index, name in enumerate(names)]
    return [name if n == 1 else f"{name} ({n})" for name, n in zip(names, counts, strict=True)]
