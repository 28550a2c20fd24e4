"""From what the user names to the files to read, each with the annotation file beside it."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from amsapr.errors import InputError
from amsapr.readers.files import existing, stem, suffix, top_bytes
from amsapr.readers.formats import bids
from amsapr.readers.labels.places import classes_from_folders, classes_from_names
from amsapr.readers.pairing import annotations_beside
from amsapr.readers.registry import FORMATS, SUFFIXES
from amsapr.readers.request import Request
from amsapr.readers.source import Source

_DOCUMENT = re.compile(
    r"(?i:(readme|licen[cs]e|copying|notes?)(\.\w+)?|.*\.(md|rst|names))"
    r"|CHANGES|RECORDS.*|ANNOTATORS|(MD5|SHA\d+)SUMS(\.txt)?"
)
_HIDDEN = re.compile(r"\.|__|~\$|_(SUCCESS|temporary|started|committed|(common_)?metadata)")
_MANY_FILES, _FILES_PREVIEWED = 6, 200
_MANIFESTS = ("manifest", "labels", "metadata", "index", "files")


def find_sources(named: tuple[Any, ...], request: Request) -> list[Source]:
    if len(named) == 1 and isinstance(named[0], list | tuple):
        named = tuple(named[0])
    if not named:
        raise InputError("there is nothing to read: name a file, a folder or a data frame")
    if all(any(hasattr(item, a) for a in ("iloc", "to_pandas", "ch_names")) for item in named):
        kind = "recording" if hasattr(named[0], "ch_names") else "frame"
        names = [f"{kind} {n + 1}" if len(named) > 1 else kind for n in range(len(named))]
        return [Source(item, name, name) for item, name in zip(named, names, strict=True)]
    for item in named:
        if not isinstance(item, str | os.PathLike):
            kind = type(item).__name__
            raise InputError(f"expected paths, or else frames or MNE objects, but got a {kind}")
    paths = [path for item in named for path in _files(Path(item), request)]
    if any(suffix(path) in (".hea", ".vhdr", ".set") for path in paths):
        paths = list(dict.fromkeys(paths))  # a shell pattern names a record once for each file
    full = [Path(os.path.abspath(path)) for path in paths]
    root = os.path.commonpath([path.parent for path in full])
    shorts = [path.relative_to(root).as_posix() for path in full]
    sources = [Source(path, str(path), short) for path, short in zip(paths, shorts, strict=True)]
    sources = annotations_beside(sources, request)
    sources = [replace(source, is_member=len(sources) >= _MANY_FILES) for source in sources]
    if request.most_bytes and len(sources) > _FILES_PREVIEWED and request.options.labels is None:
        request.show("read", f"only {_FILES_PREVIEWED} of the {len(sources):,} files")
        sources = [sources[n * len(sources) // _FILES_PREVIEWED] for n in range(_FILES_PREVIEWED)]
    if all(re.match(r"sub-[^\W_]+_.*(eeg|meg|emg)$", stem(source.origin)) for source in sources):
        return bids.with_subjects(sources, request)
    return _with_classes(sources, request)


def is_document(path: Path) -> bool:
    return bool(_DOCUMENT.fullmatch(path.name))


def _files(path: Path, request: Request) -> list[Path]:
    header = path.with_name(f"{path.name}.hea")  # WFDB names a record without its extension
    if not existing(header if header.exists() and not path.exists() else path).is_dir():
        return [_main_file(header if not path.exists() else path)]
    if (path / "dataset_description.json").exists():
        return bids.recordings(path)
    sides = (request.options.labels, request.options.incidents)
    apart = {Path(side).resolve() for side in sides if isinstance(side, str | os.PathLike)}
    found = []
    for folder, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if not _HIDDEN.match(name)]
        folders[:] = [name for name in folders if Path(folder, name).resolve() not in apart]
        for file in (Path(folder, name) for name in names if not _HIDDEN.match(name)):
            if is_document(file) or _main_file(file) != file or (apart and file.resolve() in apart):
                continue
            if suffix(file) in SUFFIXES and SUFFIXES[suffix(file)].in_folders:
                found.append(file)
            else:
                request.remark("files of other kinds are passed over", str(file))
    # Beside other data, a workbook is more often its summary.
    found = [file for file in found if SUFFIXES[suffix(file)].module != "excel"] or found
    if not found:
        raise InputError(f"{path} holds no data files")
    if "_SUCCESS" in os.listdir(path) and {suffix(file) for file in found} == {".parquet"}:
        return [path]  # Spark's parts are one table
    manifests = [file for file in found if file.parent == path and _is_manifest(file, found)]
    return manifests or sorted(found, key=_natural_order)


def _main_file(path: Path) -> Path:
    """For a companion, such as WFDB's .dat, the file that names it."""
    own = suffix(path)
    for kind in (kind for kind in FORMATS if own in kind.companions):
        if (main := path.with_suffix(kind.suffixes[0])).exists():
            return main
    return path


def _is_manifest(path: Path, files: list[Path]) -> bool:
    """Whether the file is named like a list of the others, and does name one of them."""
    if stem(path).lower() not in _MANIFESTS or suffix(path) not in (".csv", ".tsv", ".txt"):
        return False
    top = top_bytes(path)
    return any(os.fsencode(file.name) in top for file in files if file != path)


def _natural_order(path: Path) -> list[list[Any]]:
    """2.csv comes before 10.csv."""
    pieces = (re.split(r"([0-9]+)", part) for part in path.parts)
    return [[int(p) if i % 2 else p for i, p in enumerate(piece)] for piece in pieces]


def _with_classes(sources: list[Source], request: Request) -> list[Source]:
    folders = [tuple(source.short.split("/")[:-1]) for source in sources]
    if not any(folders):
        stems = classes_from_names([source.origin for source in sources], request)
        return [replace(source, stem=name) for source, name in zip(sources, stems, strict=True)]
    if not all(folders):
        if request.training and len(set(folders)) > 2 and not request.options.label:
            raise InputError(
                f"{sources[folders.index(())].name} lies beside the class folders, so its class is "
                "unknown. If it lists the files, read it instead; otherwise name only the "
                "class folders"
            )
        return sources
    classes, groups = classes_from_folders(folders, request)
    return [
        replace(source, folder=label, group=group, is_member=source.is_member or bool(label))
        for source, label, group in zip(sources, classes, groups, strict=True)
    ]
