"""Generated data with a known cause, for the demo, tests and benchmarks."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.sequences import Sequences

RATE = 100.0
CHANNELS = ("flow", "vibration", "pressure")
_TONE_HZ, _TONE_STEPS = 20, 60


@dataclass(frozen=True)
class Planted:
    """`places` is `[cases, 2]`: the start and stop of the cause, or zeros in a negative case."""

    data: Sequences
    cause: str
    places: np.ndarray


def tone_bursts(cases: int = 160, length: int = 500, *, seed: int = 0) -> Planted:
    """Three channels that sway and knock. A third of the cases have a brief tone in one."""
    rng = np.random.default_rng(seed)
    seconds = np.arange(length)[None, :, None] / RATE
    each = (cases, 1, len(CHANNELS))
    sway = np.sin(2 * np.pi * (rng.uniform(0.2, 1, each) * seconds + rng.random(each)))
    values = sway + rng.normal(0, 0.4, (cases, length, len(CHANNELS)))
    knocks = rng.integers(length, size=(cases, 3, len(CHANNELS)))
    np.put_along_axis(values, knocks, rng.normal(0, 3, knocks.shape), axis=1)
    places = _places(cases, length, _TONE_STEPS, rng)
    tone = np.sin(2 * np.pi * _TONE_HZ * np.arange(_TONE_STEPS) / RATE) * np.hanning(_TONE_STEPS)
    for case in np.flatnonzero(places[:, 1]):
        values[case, slice(*places[case]), 1] += 2 * tone
    values *= rng.uniform(1, 2, each)
    data = Sequences.packed(
        values.reshape(-1, len(CHANNELS)).astype(np.float32),
        np.full(cases, length),
        channels=CHANNELS,
        rate=RATE,
        ids=np.char.add("pump-", np.arange(cases).astype(str)),
        labels=np.where(places[:, 1] > 0, "faulty", "normal"),
    )
    cause = f"a {_TONE_HZ} Hz tone in {CHANNELS[1]}, lasting {_TONE_STEPS / RATE:g} s"
    return Planted(data, cause, places)


def motif_sequences(
    cases: int = 600, length: int = 50, motif: str = "GATTACA", *, seed: int = 0
) -> Planted:
    """Random DNA. A third of the cases hold the motif somewhere."""
    rng = np.random.default_rng(seed)
    letters = rng.integers(4, size=(cases, length), dtype=np.int8)
    places = _places(cases, length, len(motif), rng)
    bound = np.flatnonzero(places[:, 1])
    steps = places[bound, :1] + np.arange(len(motif))[None]
    letters[bound[:, None], steps] = ["ACGT".index(letter) for letter in motif]
    data = Sequences.packed(
        letters.reshape(-1, 1),
        np.full(cases, length),
        vocabulary=tuple("ACGT"),
        ids=np.char.add("read-", np.arange(cases).astype(str)),
        labels=np.where(places[:, 1] > 0, "bound", "unbound"),
    )
    return Planted(data, f"the motif {motif}, anywhere in the sequence", places)


def _places(cases: int, length: int, width: int, rng: np.random.Generator) -> np.ndarray:
    starts = rng.integers(length - width + 1, size=cases)
    return np.stack([starts, starts + width], axis=1) * (np.arange(cases) % 3 == 0)[:, None]
