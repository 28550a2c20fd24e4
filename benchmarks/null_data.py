"""Small data sets with random labels, each with its own way to fool an estimate.

A generator takes a random generator and an empty folder, and returns labelled `Sequences`. Those in
`EFFECTS` hold a real cause instead, and take a size, so that fresh cases can give the true figure.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

import amsapr
from amsapr.data.convert import as_sequences
from amsapr.data.sequences import Sequences

Generator = Callable[[np.random.Generator, Path], Sequences]
DNA, PROTEIN = "ACGT", "ACDEFGHIKLMNPQRSTVWY"
LENGTH = 64


def labelled(X, y, groups=None) -> Sequences:
    return replace(as_sequences(X), labels=np.asarray(y), groups=groups)


def dealt(rng, count: int, classes: int = 2) -> np.ndarray:
    return rng.permutation(count) % classes


def string(rng, letters: str, length: int) -> str:
    return "".join(rng.choice(list(letters), length))


def mutated(rng, text: str, letters: str, changes: int, indels: int = 0) -> str:
    symbols = list(text)
    for place in rng.choice(len(symbols), changes, replace=False):
        symbols[place] = rng.choice([letter for letter in letters if letter != symbols[place]])
    for place in rng.choice(len(symbols), indels, replace=False):
        symbols[place] = string(rng, letters, rng.choice([0, 2, 3]))
    return "".join(symbols)


def coloured(rng, shape) -> np.ndarray:
    """Noise with a gain and a colour of its own, as one subject or one machine would have."""
    return rng.lognormal(0, 0.5) * lfilter(
        [1], [1, -rng.uniform(-0.8, 0.9)], rng.normal(size=shape)
    )


def write(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def write_signal(path: Path, values: np.ndarray) -> None:
    write(path, "value\n" + "\n".join(f"{value:.5f}" for value in values))


def noise(rng, folder):
    """64 independent signals."""
    return labelled(rng.normal(size=(64, LENGTH)), dealt(rng, 64))


def rare_class(rng, folder):
    """6 positives among 64 independent signals."""
    return labelled(rng.normal(size=(64, LENGTH)), rng.permutation(64) < 6)


def rounded_copies(rng, folder):
    """32 signals, each again rounded to 4 decimals."""
    X = rng.normal(size=(32, LENGTH))
    return labelled(np.vstack([X, X.round(4)]), np.tile(dealt(rng, 32), 2))


def augmented(rng, folder):
    """21 signals in three classes, each three times with its own gain and 5% noise."""
    X = np.tile(rng.normal(size=(21, LENGTH)), (3, 1)) + rng.normal(0, 0.05, (63, LENGTH))
    return labelled(X * rng.uniform(0.8, 1.2, (63, 1)), np.tile(dealt(rng, 21, 3), 3))


def overlapping_rows(rng, folder):
    """Shuffled rows that are windows of one random walk, overlapping by 56 of 64 samples."""
    X = sliding_window_view(rng.normal(size=127 * 8 + LENGTH).cumsum(), LENGTH)[::8]
    order = rng.permutation(128)
    return labelled(X[order], np.repeat(dealt(rng, 16), 8)[order])


def named_subjects(rng, folder):
    """`yes/subject03_clip1.csv`: 20 subjects, each with its own gain and colour."""
    for subject, label in enumerate(dealt(rng, 20)):
        for clip, values in enumerate(coloured(rng, (3, LENGTH))):
            name = f"subject{subject:02}_clip{clip}.csv"
            write_signal(folder / ("no", "yes")[label] / name, values)
    return amsapr.read(folder)


def given_subjects(rng, folder):
    """12 subjects of 5 clips, with groups given."""
    X = np.vstack([coloured(rng, (5, LENGTH)) for _ in range(12)])
    return labelled(X, np.repeat(dealt(rng, 12), 5), np.repeat(np.arange(12), 5))


def one_against_three(rng, folder):
    """One recording of one class against three of the other."""
    for number, label in enumerate(["yes", "no", "no", "no"]):
        write_signal(folder / label / f"{number}.csv", coloured(rng, 600))
    return amsapr.read(folder, window=LENGTH, stride=32)


def _walk(rng, incidents: int):
    steps = np.arange(4096)
    starts = 256 * rng.choice(np.arange(1, 16, 2), incidents, replace=False)
    is_fault = ((steps >= starts[:, None]) & (steps < starts[:, None] + 192)).any(axis=0)
    frame = pd.DataFrame({"value": rng.normal(size=len(steps)).cumsum(), "fault": is_fault})
    return amsapr.read(frame, window=LENGTH, stride=32)


def few_incidents(rng, folder):
    """A random walk with one or two incidents."""
    return _walk(rng, rng.integers(1, 3))


def four_incidents(rng, folder):
    """A random walk with four incidents."""
    return _walk(rng, 4)


def random_strings(rng, folder):
    """60 independent DNA strings in three classes."""
    return labelled([string(rng, DNA, 30) for _ in range(60)], dealt(rng, 60, 3))


def one_letter_apart(rng, folder):
    """30 DNA strings, each again with one letter changed."""
    texts = [string(rng, DNA, 30) for _ in range(30)]
    return labelled(texts + [mutated(rng, t, DNA, 1) for t in texts], np.tile(dealt(rng, 30), 2))


def protein_families(rng, folder):
    """12 families of 5 proteins, each with 15% of its ancestor's letters changed, and an indel."""
    ancestors = [string(rng, PROTEIN, 60) for _ in range(12)]
    texts = [mutated(rng, text, PROTEIN, 9, indels=1) for text in ancestors for _ in range(5)]
    return labelled(texts, np.repeat(dealt(rng, 12), 5))


def given_families(rng, folder):
    """12 families that share only a motif, in three classes, with groups given."""
    motifs = [string(rng, DNA, 8) for _ in range(12)]
    texts = [string(rng, DNA, 11) + m + string(rng, DNA, 11) for m in motifs for _ in range(5)]
    return labelled(texts, np.repeat(dealt(rng, 12, 3), 5), np.repeat(np.arange(12), 5))


def many_copies(rng, folder):
    """60 strings, 200 copies of each, with groups given: more than a learner takes at once."""
    group = np.repeat(np.arange(60), 200)
    texts = np.array([string(rng, DNA, 12) for _ in range(60)])
    return labelled(texts[group], dealt(rng, 60)[group], group)


def log_sessions(rng, folder):
    """A folder for each class, and one log file for each of 16 sessions with their own habits."""
    for session, label in enumerate(dealt(rng, 16)):
        events = rng.choice(12, (5, 10), p=rng.dirichlet(np.ones(12)))
        lines = (" ".join(f"E{event}" for event in line) for line in events)
        write(folder / ("no", "yes")[label] / f"{session}.txt", "\n".join(lines))
    return amsapr.read(folder)


def steady_hazard(rng, folder):
    """An event log of 60 cases, in which the event has the same 3% chance at every step."""
    rows = [
        (f"c{case}", "fail" if rng.random() < 0.03 else rng.choice(list("abcdef")))
        for case in range(60)
        for _ in range(rng.integers(10, 30))
    ]
    return amsapr.read(pd.DataFrame(rows, columns=["case", "activity"]), event="fail")


def tone(rng, size=64):
    """A tone in the positives, which a quarter of them lack."""
    y = dealt(rng, size)
    wave = np.sin(0.9 * np.arange(LENGTH) + rng.uniform(0, 7, (size, 1)))
    is_there = y * (rng.random(size) < 0.75)
    return labelled(rng.normal(size=(size, LENGTH)) + 1.5 * is_there[:, None] * wave, y)


def subject_levels(rng, size=96):
    """Subjects of 4 clips, with groups given; a positive subject's level is higher on average."""
    group = np.arange(size) // 4
    y = dealt(rng, size // 4)
    level = 1.5 * y + rng.normal(size=len(y))
    return labelled(rng.normal(size=(size, LENGTH)) + level[group, None], y[group], group)


def motifs(rng, size=90):
    """Three classes of strings; two have a motif each, which a fifth of their cases lack."""
    y = dealt(rng, size, 3)
    texts = []
    for label in y:
        motif = ("", "FAD", "BEC")[label] if rng.random() < 0.8 else ""
        text, place = string(rng, "ABCDEFGH", 16), rng.integers(13)
        texts.append(text[:place] + motif + text[place + len(motif) :])
    return labelled(texts, y)


NULLS: dict[str, Generator] = {
    generator.__name__: generator
    for generator in (
        *(noise, rare_class, rounded_copies, augmented, overlapping_rows, named_subjects),
        *(given_subjects, one_against_three, few_incidents, four_incidents, random_strings),
        *(one_letter_apart, protein_families, given_families, many_copies, log_sessions),
        steady_hazard,
    )
}
EFFECTS = {generator.__name__: generator for generator in (tone, subject_levels, motifs)}
