"""EDF, EDF+ and BDF recordings, and their annotations."""

import datetime
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from amsapr.data.buffer import BLOCK_BYTES, gathered
from amsapr.errors import InputError
from amsapr.readers.channels import chosen_channels
from amsapr.readers.files import refusing_damage, suffix, unzipped
from amsapr.readers.labels.incidents import Incidents, from_annotations
from amsapr.readers.labels.marking import NO_DATE
from amsapr.readers.names import distinct, key
from amsapr.readers.parts import Part, recording
from amsapr.readers.request import Request
from amsapr.readers.source import Source

_MARKERS = ("eventmarker", "marker", "status", "trigger", "event", "events", "stim")


def read(source: Source, request: Request) -> Part:
    edf, notes = _opened(source.origin)
    if not edf.signals:
        raise InputError(
            f"{source.name} holds annotations but no signals; read the recording that it "
            "belongs to, and give this file as `incidents`"
        )
    # The library compares onsets exactly, and writers round them, so "continuous" is believed.
    if "+C" not in edf.reserved and not edf.is_continuous:
        raise InputError(
            f"{source.name} is a discontinuous recording (EDF+D), with gaps in time between its "
            "records; export each unbroken stretch as a file of its own"
        )
    if not edf.num_data_records:
        raise InputError(f"{source.name} has no data records; is the file cut off?")
    names = distinct([signal.label for signal in edf.signals])
    markers = [name for name in names if key(name) in _MARKERS]
    chosen = chosen_channels(names, request, source.name, markers)
    signals = [edf.signals[index] for index in chosen]
    rate = max(signal.sampling_frequency for signal in signals)
    for signal in (signal for signal in signals if signal.sampling_frequency < rate):
        example = f"{signal.label!r} at {signal.sampling_frequency:g} Hz, not {rate:g}"
        request.remark("slower signals hold each value until their next", example)
    with refusing_damage(source.name, "EDF"):
        values = gathered(_blocks(edf, signals))
    part = recording(
        values,
        source,
        channels=tuple(names[index] for index in chosen),
        channel_units=tuple(signal.physical_dimension.strip() for signal in signals),
        rate=float(rate),
    )
    return replace(part, annotations=notes, start=notes.origin)


def annotations(path: Path, request: Request) -> Incidents:
    return _opened(path)[1]


def _opened(path: Path) -> tuple[Any, Incidents]:
    reader = edfio.read_bdf if suffix(path) == ".bdf" else edfio.read_edf
    with (
        unzipped(path) as plain,
        refusing_damage(path, "EDF"),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        edf: Any = reader(plain, header_encoding="latin-1")
        notes = [(note.onset, note.duration or 0, note.text) for note in edf.annotations]
        start = _start(edf)
    # A recorder that does not know the length in advance writes -1.
    for message in (str(warning.message) for warning in caught):
        if "data record" in message and "indicates -1" not in message:
            raise InputError(f"{path} is cut off or damaged: {message.split('. ')[0]}")
    return edf, from_annotations(notes, str(path), start)


def _start(edf: Any) -> np.datetime64 | None:
    """A file that withholds its date still has its time of day."""
    try:
        day = edf.startdate
    except ValueError:
        day = NO_DATE.item()
    try:
        return np.datetime64(datetime.datetime.combine(day, edf.starttime), "us")
    except ValueError:
        return None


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
