"""Generated files for timing, each stretched in one direction. Size 1 is the usual one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

SIZES = {"small": 0.1, "usual": 1, "large": 10}


@dataclass(frozen=True)
class Files:
    paths: list[Path]
    options: dict[str, Any] = field(default_factory=dict)
    is_recording: bool = False

    @property
    def flags(self) -> list[str]:
        return [f"--{name}={value}" for name, value in self.options.items()]


def many_cases(folder: Path, size: float) -> Files:
    """10,000 protein-like strings of 40 letters, in a table."""
    rng, count = np.random.default_rng(0), round(10_000 * size)
    letters = rng.choice(list("ACDEFGHIKLMNPQRSTVWY"), (count, 40))
    for row in letters[::4]:
        row[rng.integers(36) + np.array([0, 1, 4])] = list("WHC")
    rows = (f"{''.join(row)},{int(index % 4 == 0)}\n" for index, row in enumerate(letters))
    (folder / "cases.csv").write_text("sequence,label\n" + "".join(rows))
    return Files([folder / "cases.csv"])


def large_vocabulary(folder: Path, size: float) -> Files:
    """2,000 logs of 10 to 60 events from 2,000 kinds, a file for each class."""
    rng, count = np.random.default_rng(0), round(2000 * size)
    shares = 1 / np.arange(1, count + 1)
    for name, cases, cause in (("0", count * 3 // 4, []), ("1", count // 4, [30, 41])):
        lines = []
        for events in rng.choice(count, (cases, 60), p=shares / shares.sum()):
            events = np.insert(events[: rng.integers(10, 60)], rng.integers(10), cause)
            lines.append(" ".join(f"e{event}" for event in events) + "\n")
        (folder / f"{name}.txt").write_text("".join(lines))
    return Files([folder / "0.txt", folder / "1.txt"])


def long_recording(folder: Path, size: float) -> Files:
    """One channel of a million samples at 100 Hz, with an incident every 20,000."""
    rng, length = np.random.default_rng(0), round(1_000_000 * size)
    values, starts = _drifting(rng, length, 1), np.arange(8000, length, 20_000)
    for start in starts:
        values[start : start + 2000] += _ripple(2000)
    np.save(folder / "recording.npy", values)
    rows = (f"{start / 100},{start / 100 + 20}\n" for start in starts)
    (folder / "incidents.csv").write_text("start,end\n" + "".join(rows))
    options = {"incidents": str(folder / "incidents.csv"), "rate": 100, "window": "10s"}
    return Files([folder / "recording.npy"], options, is_recording=True)


def many_signals(folder: Path, size: float) -> Files:
    """2,000 series of 200 samples, one a line."""
    count = round(2000 * size)
    values = _drifting(np.random.default_rng(0), 200, count).T
    values[::3, 80:140] += _ripple(60).T
    table = np.c_[np.arange(count) % 3 == 0, values]
    np.savetxt(folder / "series.tsv", table, "%.5g", "\t")
    return Files([folder / "series.tsv"])


def faint_signals(folder: Path, size: float) -> Files:
    """6,000 series of 128 samples, so many and so hard to tell apart that a network is trained."""
    rng, count = np.random.default_rng(0), round(6000 * size)
    values, is_positive = _drifting(rng, 128, count).T, np.arange(count) % 2
    for row in values[1::2]:
        row[rng.integers(108) :][:20] += 0.8 * _ripple(20)[:, 0]
    np.savetxt(folder / "series.tsv", np.c_[is_positive, values], "%.5g", "\t")
    return Files([folder / "series.tsv"])


def many_classes(folder: Path, size: float) -> Files:
    """1,000 series of 200 samples, in 20 classes that each have their own tone."""
    y = np.arange(1000) % round(20 * size)
    tones = np.sin(np.arange(200) * np.linspace(0.2, 3, y.max() + 1)[y, None])
    table = np.c_[y, _drifting(np.random.default_rng(0), 200, len(y)).T + tones]
    np.savetxt(folder / "series.tsv", table, "%.5g", "\t")
    return Files([folder / "series.tsv"], {"label": "1"})


def many_groups(folder: Path, size: float) -> Files:
    """100 subjects, each with 10 series of 200 samples."""
    subject = np.arange(round(1000 * size)) // 10
    values = _drifting(np.random.default_rng(0), 200, len(subject)).T
    values[subject % 3 == 0, 80:140] += _ripple(60).T
    header = ",".join(["subject", "label", *(f"t{step}" for step in range(200))])
    table = np.c_[subject, subject % 3 == 0, values]
    np.savetxt(folder / "series.csv", table, "%.5g", ",", header=header, comments="")
    return Files([folder / "series.csv"], {"group": "subject"})


def long_series(folder: Path, size: float) -> Files:
    """60 clips of 50,000 samples."""
    return _clips(folder, [round(50_000 * size)] * 60, 1)


def many_channels(folder: Path, size: float) -> Files:
    """90 clips of 1,000 samples and 30 channels."""
    return _clips(folder, [1000] * 90, round(30 * size))


def mixed_lengths(folder: Path, size: float) -> Files:
    """300 clips of 100 to 10,000 samples."""
    lengths = 10 ** np.random.default_rng(0).uniform(2, 4, round(300 * size))
    return _clips(folder, lengths.astype(int).tolist(), 2)


def _clips(folder: Path, lengths: list[int], channels: int) -> Files:
    rng, classes = np.random.default_rng(0), [folder / "0", folder / "1"]
    for index, length in enumerate(lengths):
        values, is_positive = _drifting(rng, length, channels), index % 3 == 0
        if is_positive:
            values[rng.integers(length - length // 5) :][: length // 5, :1] += _ripple(length // 5)
        classes[is_positive].mkdir(exist_ok=True)
        np.save(classes[is_positive] / f"{index}.npy", values)
    return Files(classes)


def _drifting(rng: np.random.Generator, length: int, channels: int) -> np.ndarray:
    sway = np.sin(np.arange(length)[:, None] / rng.uniform(20, 200, (1, channels)))
    return (sway + rng.normal(size=(length, channels))).astype(np.float32)


def _ripple(length: int) -> np.ndarray:
    return 1.2 * np.sign(np.sin(0.7 * np.arange(length)))[:, None]


WORKLOADS = {
    "many cases": many_cases,
    "large vocabulary": large_vocabulary,
    "many signals": many_signals,
    "faint signals": faint_signals,
    "many classes": many_classes,
    "many groups": many_groups,
    "long series": long_series,
    "many channels": many_channels,
    "mixed lengths": mixed_lengths,
    "long recording": long_recording,
}
