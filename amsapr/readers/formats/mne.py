"""MNE's `Raw` and `Epochs`, and the files that MNE reads."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import mne
import numpy as np

from amsapr.data.buffer import BLOCK_BYTES, gathered
from amsapr.errors import InputError, listing
from amsapr.readers.channels import chosen_channels
from amsapr.readers.files import refusing_damage, stem, suffix, top_bytes, unzipped
from amsapr.readers.formats.matlab import check_size
from amsapr.readers.labels.incidents import from_annotations
from amsapr.readers.layouts.series import from_rows
from amsapr.readers.parts import Part, line_details, recording
from amsapr.readers.request import Request
from amsapr.readers.source import Source

_UNITS = {107: "V", 112: "T", 201: "T/m"}  # by their FIFF codes
_HOUSEKEEPING = re.compile(r"bad|edge|new segment", re.IGNORECASE)


def read(source: Source, request: Request) -> Part:
    with mne.use_log_level("error"), refusing_damage(source.name, "EEG"):
        if not isinstance(source.origin, Path):
            return _part(source.origin, source, request)
        with unzipped(source.origin) as path:
            return _part(_opened(path), source, request)


def _opened(path: Path) -> Any:
    if re.search(r"[-_]epo$", stem(path)):
        return mne.read_epochs(path)
    if suffix(path) == ".set":
        check_size(path)
    # MNE takes a newer file's record duration for a fraction, and so gets the rate wrong.
    if suffix(path) == ".gdf" and top_bytes(path)[:8] > b"GDF 2.20":
        raise InputError(f"{path.name} is newer than GDF 2.20, which is not read; save it as EDF")
    try:
        return mne.io.read_raw(path)
    except TypeError:  # EEGLAB keeps epochs and recordings under one extension
        return mne.io.read_epochs_eeglab(path)


def _part(data: Any, source: Source, request: Request) -> Part:
    if not isinstance(data, mne.io.BaseRaw | mne.BaseEpochs):
        raise InputError(f"of MNE's objects, Raw and Epochs are read; got {type(data).__name__}")
    names, types = data.ch_names, data.get_channel_types()
    markers = [name for name, kind in zip(names, types, strict=True) if kind == "stim"]
    chosen = chosen_channels(names, request, source.name, markers)
    details = {
        "channels": tuple(names[index] for index in chosen),
        "channel_units": tuple(_UNITS.get(data.info["chs"][n]["unit"], "") for n in chosen),
        "rate": float(data.info["sfreq"]),
    }
    if isinstance(data, mne.BaseEpochs):
        return _epochs(data, chosen, source, request).with_data(**details)
    step = max(BLOCK_BYTES // (8 * len(chosen)), 1)
    starts = range(0, data.n_times, step)
    values = gathered(data.get_data(chosen, n, n + step).T.astype(np.float32) for n in starts)
    date, start = data.info["meas_date"], None
    if date is not None:
        start = np.datetime64(date.replace(tzinfo=None), "us") + round(data.first_time * 1e6)
    notes = from_annotations(_annotations(data, request), source.name)
    return replace(recording(values, source, **details), annotations=notes, start=start)


def _annotations(raw: Any, request: Request) -> list[tuple[float, float, str]]:
    """Its annotations, or else the events on its trigger channel."""
    found = [
        (note["onset"] - raw.first_time, note["duration"], str(note["description"]))
        for note in raw.annotations
        if not _HOUSEKEEPING.match(note["description"])
        or note["description"] in request.options.positive
    ]
    if found or "stim" not in raw.get_channel_types():
        return found
    events = mne.find_events(raw, shortest_event=1)
    return [((at - raw.first_samp) / raw.info["sfreq"], 0.0, str(code)) for at, _, code in events]


def _epochs(epochs: Any, chosen: list[int], source: Source, request: Request) -> Part:
    data = from_rows(epochs.get_data(chosen).swapaxes(1, 2))
    names = {code: name for name, code in epochs.event_id.items()}
    details = line_details(source, np.arange(1, len(data) + 1))
    details["labels"] = np.array([names[code] for code in epochs.events[:, 2]], object)
    if len(names) == 1 and (source.has_class or source.stem or not request.training):
        details["labels"] = None
    known = [] if epochs.metadata is None else list(epochs.metadata)
    for role in ("label", "group"):
        if (name := getattr(request.options, role)) in known:
            details[f"{role}s"] = epochs.metadata[name].astype(str).to_numpy(object)
            request.use(role)
        elif role in request.given and request.options.labels is None and not source.has_class:
            raise InputError(f"the epochs' metadata has no {name!r}; it has {listing(known)}")
    return Part("series", replace(data, **details))
