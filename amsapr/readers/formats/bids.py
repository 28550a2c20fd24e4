"""A BIDS data set: its recordings, with their subjects as groups.

Each recording's events are the table beside it, which is paired with it like any other.
"""

import re
from dataclasses import replace
from pathlib import Path

from amsapr.errors import InputError
from amsapr.readers.files import stem, suffix
from amsapr.readers.registry import SUFFIXES, TEXT
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.delimited import text_table
from amsapr.readers.text import Text


def recordings(folder: Path) -> list[Path]:
    """Those of the subjects' own folders, without derivatives or source data."""
    found = [
        path
        for path in sorted(folder.glob("sub-*/**/sub-*"))
        if re.search(r"_(i?eeg|meg|emg)$", stem(path)) and suffix(path) in SUFFIXES
        if SUFFIXES[suffix(path)].in_folders and SUFFIXES[suffix(path)] is not TEXT
    ]
    if not found:
        raise InputError(f"{folder} is a BIDS data set with no EEG, MEG or EMG recording")
    return found


def with_subjects(sources: list[Source], request: Request) -> list[Source]:
    """`label` may name a column of participants.tsv, which then labels whole recordings."""
    subjects = [source.origin.name.partition("_")[0] for source in sources]
    labels = _participants(sources[0].origin, request)
    if (
        labels
        and request.training
        and (bare := {s for s in subjects if labels.get(s, "n/a") in ("n/a", "")})
    ):
        raise InputError(f"participants.tsv has no {request.options.label!r} for {min(bare)}")
    request.show("group", "the subject")
    return [
        replace(source, group=subject, label=labels.get(subject), is_member=True)
        for source, subject in zip(sources, subjects, strict=True)
    ]


def _participants(recording: Path, request: Request) -> dict[str, str]:
    above = (folder / "participants.tsv" for folder in recording.absolute().parents[:4])
    path = next((path for path in above if path.exists()), None)
    if not (path and request.options.label):
        return {}
    options = replace(request.options, separator="\t", header=True, skip=None)
    text = Text(path, str(path), replace(request, options=options))
    table = text_table(text)
    if (column := table.find(request.options.label)) is None:
        return {}
    request.use("label")
    request.show("label", f"column {column.title} of {path}")
    texts = table.load(texts=[table.columns[0], column]).texts
    return dict(zip(texts[table.columns[0]].at(), texts[column].at(), strict=True))
