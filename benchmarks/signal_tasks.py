"""The signal suite: UCR sets with their own split, Bonn EEG, and brief bursts in real EEG."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from amsapr import Sequences, read
from amsapr.data.labels import Labels

UCR = ("Computers", "Earthquakes", "FordA", "HouseTwenty", "Lightning2", "SelfRegulationSCP1")
BURST, FADE = 512, 64


@dataclass(frozen=True)
class Split:
    """`[cases, time, channels]` with `[cases]` truth; `bursts` also knows where each one starts."""

    signals: np.ndarray
    is_positive: np.ndarray
    burst_starts: np.ndarray | None = None


def suite(data: Path) -> dict[str, tuple[Split, Split]]:
    """Each task's training and test split."""
    tasks = {name: _ucr(data / "ucr", name) for name in UCR}
    clips = bonn_clips(data)
    tasks["Bonn C+D against A+B"] = _alternate(clips, "CD", "AB")
    tasks["Bonn D against C"] = _alternate(clips, "D", "C")
    return tasks


def bonn_clips(data: Path) -> dict[str, np.ndarray]:
    """`[100, 4097]` for each of the sets A to E, in name order."""
    return {
        folder.name[0]: np.stack([np.loadtxt(file) for file in sorted(folder.iterdir())])
        for folder in sorted((data / "bonn").iterdir())
    }


def bursts(clips: dict[str, np.ndarray], seed: int) -> tuple[Split, Split]:
    """Training and test cases are made from different clips."""
    rng = np.random.default_rng(seed)
    healthy = np.concatenate([clips["A"], clips["B"]])[:, :4096]
    train, test = (_burst_split(healthy[half::2], clips["E"][half::2], rng) for half in (0, 1))
    return train, test


def _burst_split(healthy: np.ndarray, seizure: np.ndarray, rng: np.random.Generator) -> Split:
    signals = _standardised(healthy)[rng.integers(len(healthy), size=(120, 4))].reshape(120, -1)
    is_positive = np.arange(120) % 2 == 1
    starts = rng.integers(signals.shape[1] - BURST, size=120)
    share = np.minimum(1, np.minimum(np.arange(BURST), np.arange(BURST)[::-1]) / FADE)
    for case in np.flatnonzero(is_positive):
        offset = rng.integers(seizure.shape[1] - BURST)
        piece = _standardised(rng.choice(seizure)[offset : offset + BURST])
        place = signals[case, starts[case] : starts[case] + BURST]
        place += share * (piece - place)
    return Split(signals[..., None], is_positive, starts)


def _standardised(clips: np.ndarray) -> np.ndarray:
    return (clips - clips.mean(-1, keepdims=True)) / clips.std(-1, keepdims=True)


def _alternate(clips: dict[str, np.ndarray], positive: str, negative: str) -> tuple[Split, Split]:
    signals = np.concatenate([clips[name] for name in positive + negative])[..., None]
    is_positive = np.repeat([name in positive for name in positive + negative], 100)
    return Split(signals[::2], is_positive[::2]), Split(signals[1::2], is_positive[1::2])


def _ucr(folder: Path, name: str) -> tuple[Split, Split]:
    train, test = (read(next(folder.glob(f"{name}_{part}.*"))) for part in ("TRAIN", "TEST"))
    positive = Labels.choose(train.labels).positive
    return _as_split(train, positive), _as_split(test, positive)


def _as_split(data: Sequences, positive: object) -> Split:
    return Split(np.stack(list(data)).astype(np.float64), data.labels == positive)
