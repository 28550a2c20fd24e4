"""The layout of Kaggle's 2014 seizure prediction contest, as memory-mapped subjects."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import io, signal

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.progress import counted
from experiments.common.fits import Task, digest

HIGHEST_RATE = 500
_CLIP = re.compile(r".+_(interictal|preictal|test)_segment_\d+\.mat")
_FIELDS = ("data", "sampling_frequency", "channels")


class Clip(NamedTuple):
    values: np.ndarray  # [time, channels]
    rate: float
    channels: list[str]
    place: int  # 1 to 6 within its hour; 0 in a test clip


def subjects(folder: Path, wanted: Sequence[str] = ()) -> list[Path]:
    found = [path for path in sorted(folder.iterdir()) if path.is_dir() and _clips(path)]
    if not found:
        raise InputError(
            f"{folder} holds no clips; expected files like Dog_1/Dog_1_preictal_segment_0001.mat"
        )
    if unknown := {name.lower() for name in wanted} - {path.name.lower() for path in found}:
        names = listing(path.name for path in found)
        raise InputError(f"--subjects: {listing(sorted(unknown))} is not among {names}")
    return [path for path in found if not wanted or path.name.lower() in map(str.lower, wanted)]


def load(subject: Path, cache: Path) -> Task:
    """Converts the subject's clips into one file under `cache`, unless that has been done."""
    paths = _clips(subject)
    kinds = np.array([path.name.split("_")[-3] for path in paths])
    if absent := {"interictal", "preictal"} - set(kinds):
        raise InputError(f"{subject} has no {' or '.join(sorted(absent))} clips")
    mark = digest([f"{p.name} {p.stat().st_size} {p.stat().st_mtime_ns}" for p in paths])
    values_path, index_path = cache / f"{subject.name}.bin", cache / f"{subject.name}.json"
    index = json.loads(index_path.read_text()) if index_path.exists() else {}
    if index.get("mark") != mark or not values_path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # The index goes first and comes back last, so a killed conversion is never trusted.
        index_path.unlink(missing_ok=True)
        index = {"mark": mark, **_convert(paths, values_path)}
        index_path.with_suffix(".new").write_text(json.dumps(index))
        index_path.with_suffix(".new").replace(index_path)
    shape = (sum(index["lengths"]), len(index["channels"]))
    clips = Sequences.packed(
        np.memmap(values_path, index["dtype"], "r", shape=shape),
        index["lengths"],
        channels=tuple(index["channels"]),
        rate=index["rate"],
        ids=np.array([path.name for path in paths]),
    )
    labelled = kinds != "test"
    details = {"labels": kinds[labelled] == "preictal"}
    details["groups"] = hours(kinds[labelled], np.array(index["places"])[labelled])
    return Task(subject.name, replace(clips[labelled], **details), mark, clips[~labelled] or None)


def hours(kinds: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Numbers the hours of clips in name order. Some hours lack clips, so six is no guide."""
    return np.cumsum(np.r_[False, (np.diff(places) <= 0) | (kinds[1:] != kinds[:-1])])


def read_clip(path: Path) -> Clip:
    """A clip above 500 Hz is low-pass filtered and resampled to that."""
    try:
        variables = io.loadmat(path, simplify_cells=True)
    except Exception as error:  # SciPy raises a different kind for each way a file can be broken
        raise InputError(f"{path} is not a whole MATLAB v5 file: {error}") from None
    structs = [value for value in variables.values() if isinstance(value, dict)]
    needed = _FIELDS if "_test_" in path.name else (*_FIELDS, "sequence")
    if len(structs) != 1 or not set(needed) <= set(structs[0]):
        raise InputError(f"{path} should hold one struct with the fields {listing(needed)}")
    struct = structs[0]
    values, rate = np.atleast_2d(struct["data"]), float(struct["sampling_frequency"])
    channels = [str(name) for name in np.atleast_1d(struct["channels"])]
    if len(values) != len(channels) or values.dtype.kind not in "iuf" or not values.size:
        raise InputError(f"{path}: data should be numbers, {len(channels)} channels by samples")
    if not np.isfinite(values).all():
        raise InputError(f"{path}: data holds NaN or infinity")
    if rate > HIGHEST_RATE:
        ratio = Fraction(HIGHEST_RATE / rate).limit_denominator(1000).as_integer_ratio()
        # By channel, since ten minutes of 24 channels at 5 kHz are 0.6 GB as floats.
        rows = [signal.resample_poly(x.astype(float), *ratio, padtype="mean") for x in values]
        values, rate = np.array(rows), HIGHEST_RATE
    values = values.astype(np.float32) if values.dtype.kind == "f" else values
    return Clip(values.T, rate, channels, int(struct.get("sequence", 0)))


def _clips(subject: Path) -> list[Path]:
    clips = subject.glob(f"{subject.name}_*.mat")
    return sorted(path for path in clips if _CLIP.fullmatch(path.name))


def _convert(paths: list[Path], target: Path) -> dict[str, Any]:
    """Holds one clip in memory at a time."""
    first, lengths, places = read_clip(paths[0]), [], []
    with target.open("wb") as file:
        for path in counted(f"converting {target.stem}", paths):
            clip = read_clip(path)
            if _layout(clip) != _layout(first):
                raise InputError(f"{path} has {_layout(clip)}, but {paths[0]} has {_layout(first)}")
            file.write(np.ascontiguousarray(clip.values).data)
            lengths.append(len(clip.values))
            places.append(clip.place)
    about = {"dtype": first.values.dtype.str, "rate": first.rate, "channels": first.channels}
    return {**about, "lengths": lengths, "places": places}


def _layout(clip: Clip) -> str:
    return f"{clip.values.dtype} at {clip.rate:.1f} Hz in the channels {clip.channels}"
