"""WFDB records, with their beat or rhythm annotations."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import wfdb

from amsapr.data.buffer import BLOCK_BYTES, gathered
from amsapr.errors import InputError
from amsapr.readers.channels import chosen_channels
from amsapr.readers.files import refusing_damage
from amsapr.readers.labels.incidents import Incidents, from_annotations
from amsapr.readers.names import distinct
from amsapr.readers.parts import Part, recording
from amsapr.readers.registry import WFDB_ANNOTATIONS
from amsapr.readers.request import Request
from amsapr.readers.source import Source

_BEATS = set("NLRBAaJSVrFejnE/fQ?")
_EPOCH_SECONDS = {".apn": 60, ".st": 30}  # here each annotation labels the time that it starts


def read(source: Source, request: Request) -> Part:
    path = source.origin.absolute()  # the library takes some other names for addresses to fetch
    record = partial(wfdb.read_record, path, layout="uniform", resolution=32)
    with refusing_damage(source.name, "WFDB"):
        header = wfdb.read_header(path)
        if not header.n_signals:
            raise InputError(f"{source.name} is a record with no signals")
        length, step = header.n_frames, max(BLOCK_BYTES // header.n_signals, 1)
        about = record(stop=1 if length else None).metadata
        names = distinct([signal.name or str(n) for n, signal in enumerate(about.signals, 1)])
        chosen = chosen_channels(names, request, source.name)
        spans = [(n, min(n + step, length)) for n in range(0, length or 0, step)] or [(0, None)]
        values = gathered(record(start=a, stop=b, channels=chosen).signals.values for a, b in spans)
    part = recording(
        values,
        source,
        channels=tuple(names[index] for index in chosen),
        channel_units=tuple(about.signals[index].units or "" for index in chosen),
        rate=float(header.fs),
    )
    beside = [file for end in WFDB_ANNOTATIONS if (file := source.origin.with_suffix(end)).exists()]
    is_wanted = beside and request.options.incidents is None
    notes = annotations(beside[0], request) if is_wanted else None
    start = about.base_datetime and np.datetime64(about.base_datetime, "us")
    return replace(part, annotations=notes, start=start)


def annotations(path: Path, request: Request) -> Incidents:
    """Beats, each an instant; or rhythms, each lasting until the next, if those are asked for."""
    with refusing_damage(path, "WFDB annotation"):
        found = wfdb.read_annotations(path.absolute())
    times = (found.sample / (found.fs or 1)).tolist()
    notes = [(at, note.strip("\0 ")) for at, note in zip(times, found.aux_note, strict=True)]
    marks = [(at, mark) for at, mark in zip(times, found.symbol, strict=True) if mark in _BEATS]
    if path.suffix == ".st":
        marks = [(at, note.split()[0]) for at, note in notes if note]
    epoch = _EPOCH_SECONDS.get(path.suffix, 0)
    # The first epoch may be marked at sample 1.
    spans = [(epoch * round(at / epoch) if epoch else at, epoch, text) for at, text in marks]
    rhythms = [(at, note[1:]) for at, note in notes if note[:1] == "("]
    asked = {*request.options.positive, *request.facts.get("classes", ())}
    if not marks or asked & {text for _, text in rhythms} - {text for _, text in marks}:
        ends = [at for at, _ in rhythms[1:]] + [np.inf]
        spans = [(at, end - at, text) for (at, text), end in zip(rhythms, ends, strict=False)]
    return replace(from_annotations(spans, str(path)), in_samples=not found.fs)
