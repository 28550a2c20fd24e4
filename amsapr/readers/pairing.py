"""Recordings, and the annotation files that are named after them."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from amsapr.errors import InputError
from amsapr.readers.files import stem, suffix, top_bytes
from amsapr.readers.registry import SUFFIXES, TEXT
from amsapr.readers.request import Request
from amsapr.readers.source import Source

_ANNOTATIONS = re.compile(
    r"(.+?)[\W_](hypnogram|events|annot(ations?)?|labels?|incidents|scoring)", re.IGNORECASE
)
_MODALITY = re.compile(r"[\W_](psg|i?eeg|meg|emg|ecg|raw|signals?|data)$", re.IGNORECASE)
_INTERVALS = re.compile(rb"(?im)^\W*(\w+\W+)?(onset|start|begin)|\A[\d.]+\t[\d.]+\t[^\W\d]")


def annotations_beside(sources: list[Source], request: Request) -> list[Source]:
    """Pairs X.edf with X_events.tsv, X.csv or the like, which are then no recordings themselves."""
    elsewhere = request.incidents_folder
    if request.options.incidents is not None and elsewhere is None:
        return sources
    near: dict[Path, dict[str, list[Path]]] = {}
    paired = []
    for source in sources:
        folder = elsewhere or source.origin.parent
        if folder not in near:
            near[folder] = _annotation_files(folder, is_all=elsewhere is not None)
        name = _MODALITY.sub("", stem(source.origin))
        # Sleep-EDF ends a hypnogram's name with its scorer, where the recording has a 0.
        found = near[folder].get(name) or near[folder].get(name[:-1] + "?", [])
        found = [path for path in found if path != source.origin]
        found = found if elsewhere else [path for path in found if _annotates(path, source)]
        paired.append(replace(source, annotations=found[0]) if found else source)
    taken = {source.annotations for source in paired}
    if elsewhere and taken == {None}:
        raise InputError(f"no file in `incidents`, {elsewhere}, is named after a recording")
    return [source for source in paired if source.origin not in taken]


def _annotation_files(folder: Path, *, is_all: bool) -> dict[str, list[Path]]:
    """By the name of the recording that each may belong to."""
    found = defaultdict(list)
    for path in sorted(folder.glob("**/*" if is_all else "*")):
        is_text = suffix(path) in (".csv", ".tsv", ".txt")
        match = _ANNOTATIONS.fullmatch(stem(path))
        if match and (is_text or suffix(path) in (".edf", ".bdf")):
            found[match[1]].append(path)
            if match[2].lower() == "hypnogram":
                found[match[1][:-1] + "?"].append(path)
        elif is_text or (is_all and path.is_file()):
            found[stem(path)].append(path)
    return found


def _annotates(path: Path, source: Source) -> bool:
    """Two texts of one name are more often two forms of the same data."""
    if SUFFIXES.get(source.suffix) is TEXT and stem(path) == stem(source.origin):
        return False
    return suffix(path) in (".edf", ".bdf") or bool(_INTERVALS.search(top_bytes(path)[:1000]))
