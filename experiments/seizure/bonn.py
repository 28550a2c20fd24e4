"""The Bonn EEG sets as two tasks with labelled test clips. Andrzejak et al. 2001."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from amsapr.data.convert import from_series
from amsapr.errors import InputError, listing
from experiments.common.fits import Task, digest

RATE = 173.61
# A set's files begin with its other letter, whatever its folder is called.
_LETTERS = {"A": "Z", "B": "O", "C": "N", "D": "F"}
_TASKS = {"CD_vs_AB": ("CD", "AB"), "D_vs_C": ("D", "C")}


def load(folder: Path, wanted: Sequence[str] = ()) -> list[Task]:
    """In each set, files alternate in name order between cross-validation and test."""
    if unknown := set(wanted) - set(_TASKS):
        raise InputError(f"--subjects: {listing(sorted(unknown))} is not among {listing(_TASKS)}")
    return [_task(folder, name) for name in dict.fromkeys(wanted or _TASKS)]


def _task(folder: Path, name: str) -> Task:
    positive, negative = _TASKS[name]
    clips = [
        (path, letter in positive, index % 2 == 1)
        for letter in negative + positive
        for index, path in enumerate(_files(folder, letter))
    ]
    paths, labels, is_test = map(np.array, zip(*clips, strict=True))
    data = from_series([_read(path) for path in paths])
    data = replace(data, labels=labels, rate=RATE, ids=np.array([path.name for path in paths]))
    return Task(name, data[~is_test], digest(data.values, labels), data[is_test])


def _files(folder: Path, letter: str) -> list[Path]:
    if paths := sorted(folder.rglob(f"{_LETTERS[letter]}[0-9][0-9][0-9].[tT][xX][tT]")):
        return paths
    raise InputError(f"{folder} has no clips of set {letter}, such as {_LETTERS[letter]}001.txt")


def _read(path: Path) -> np.ndarray:
    try:
        values = np.loadtxt(path, ndmin=1)
    except ValueError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if values.ndim > 1 or not values.size or not np.isfinite(values).all():
        raise InputError(f"{path} should hold one finite number on each line")
    return values
