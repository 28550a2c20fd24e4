"""A BIDS data set: its recordings, with their subjects as groups.

Each recording's events are the table beside it, which is paired with it like any other.
"""

import re
from dataclasses import replace
from pathlib import Path

from amsapr.errors import InputError
from amsapr.readers.files import stem, suffix, top_bytes
from amsapr.readers.names import matching
from amsapr.readers.registry import SUFFIXES, TEXT
from amsapr.readers.request import Request
from amsapr.readers.source import Source


def is_recording(path: Path) -> bool:
    kind = SUFFIXES.get(suffix(path), TEXT)
    is_named = re.fullmatch(r"sub-[^\W_]+_.*(eeg|meg|emg)", stem(path))
    return bool(is_named) and kind.in_folders and kind is not TEXT


def recordings(folder: Path) -> list[Path]:
    """Those of the subjects' own folders, without derivatives or source data."""
    if not (found := sorted(filter(is_recording, folder.glob("sub-*/**/sub-*")))):
        raise InputError(f"{folder} is a BIDS data set with no EEG, MEG or EMG recording")
    return found


def with_subjects(sources: list[Source], request: Request) -> list[Source]:
    """If `label` names a column of participants.tsv, that becomes the table of `labels`."""
    options = request.options
    tables = (folder / "participants.tsv" for folder in sources[0].origin.absolute().parents[:4])
    for path in filter(Path.exists, tables) if options.label and options.labels is None else ():
        names = re.split(r"[\r\n]", top_bytes(path).decode(errors="ignore"))[0].split("\t")
        if matching(str(options.label), names):
            request.options = replace(options, labels=path)
    request.show("group", "the subject")
    return [replace(s, group=s.origin.name.partition("_")[0], is_member=True) for s in sources]
