"""How closely the default model's marks fit the cause.

    python -m benchmarks.marks [FOLDER]

FOLDER holds the real data sets; with it, ventricular beats and fibrillation are measured too.
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from amsapr import MultiScaleClassifier, Notice, read
from amsapr.data.convert import as_sequences
from amsapr.data.spans import marked_steps
from amsapr.learners.multiscale import mixing, stage

LENGTH, CHANNELS, CASES = 512, 2, 120
CAUSES = {
    "tone": lambda t, rng: 2 * np.sin(1.1 * t + rng.uniform(0, 7)),
    "chirp": lambda t, rng: 2 * np.sin(0.3 * t + 0.6 * t**2 / len(t)),
    "noise": lambda t, rng: 2.5 * rng.normal(size=len(t)),
    "shift": lambda t, rng: np.full(len(t), 3.0),
    "sawtooth": lambda t, rng: 5 * (t % 12 / 12 - 0.5),
}
WIDTHS = (16, 64, 160)
# Seconds around its annotation in which a beat, with its T wave, is taken to lie.
BEAT = (-0.15, 0.45)


def planted(cause, width, seed):
    """Coloured noise. Odd cases hold the cause in channel 1, at a random place."""
    rng, y = np.random.default_rng(seed), np.arange(CASES) % 2
    white = rng.normal(size=(CASES, LENGTH + 1, CHANNELS))
    X, truth = 0.8 * white[:, 1:] + 0.4 * white[:, :-1], np.zeros((CASES, LENGTH), bool)
    for case in np.flatnonzero(y):
        truth[case, rng.integers(LENGTH - width) :][:width] = True
        X[case, truth[case], 1] += CAUSES[cause](np.arange(width), rng)
    return X, y, truth


def closed_form(X, y=None, **options):
    return MultiScaleClassifier(random_state=0, **options).fit(X, y)


def with_network(X, y=None, **options):
    """Half of the score is a briefly trained network's, whether or not that helps."""
    with (
        mock.patch.object(mixing, "best_share", return_value=0.5),
        mock.patch.object(stage, "OPTIONS", replace(stage.OPTIONS, steps=500, check_every=500)),
    ):
        return closed_form(X, y, train=True, **options)


def overlap(cause, width, fit=closed_form, seed=10):
    """On new positives: the mean intersection over union, and the marks on the right channel."""
    model = fit(*planted(cause, width, seed)[:2])
    X, _, truth = (part[1::2] for part in planted(cause, width, seed + 1))
    evidence = model.explain(X).evidence
    marked = np.array([marked_steps(spans, LENGTH) for spans in evidence])
    shares = (marked & truth).sum(axis=1) / (marked | truth).sum(axis=1)
    return shares.mean(), np.mean([span.channel == 1 for spans in evidence for span in spans])


def other_patients(folder):
    """Normal and ventricular beats of MIT-BIH's DS1, and ventricular ones of DS2."""
    data, rng = np.load(Path(folder, "subjects", "mitbih.npz")), np.random.default_rng(0)
    y, split = data["y"], data["split"]
    beats = replace(
        as_sequences(data["X"]), labels=y, groups=data["groups"], rate=int(data["rate"])
    )

    def some(label, side, count):
        return rng.choice(np.flatnonzero((y == label) & (split == side)), count, False)

    training = np.r_[some("N", "train", 400), some("V", "train", 400)]
    return beats[training], beats[some("V", "test", 150)]


def later_beats(folder):
    """The same of record 208's first minutes, and of its last ones."""
    beats = read(Path(folder, "wfdb", "208.hea"), window="3s")
    beats = beats[np.isin(beats.labels, ["N", "V"])]
    return beats[:600], beats[beats.labels == "V"][-150:]


def on_beats(training, new, fit=closed_form):
    """How often the strongest mark is on the middle beat, and how much of a case is marked."""
    explanation = fit(training, negative="N").explain(new)
    evidence, length = explanation.evidence_of(explanation.flagged), new.lengths[0]
    start, stop = length // 2 + new.rate * np.array(BEAT)
    on_beat = np.mean([bool(s) and s[0].start < stop and start < s[0].stop for s in evidence])
    share = np.mean([marked_steps(spans, length).mean() for spans in evidence])
    return f"the strongest mark is on {on_beat:.0%}; marks cover {share:.0%}"


def on_fibrillation(folder):
    """What deleting the marks does, on recordings other than the 300 that were fitted."""
    data = np.load(Path(folder, "subjects", "af2017.npz"))
    X, y, is_whole = data["X"], data["y"], data["length"] == data["X"].shape[1]

    def some(side):
        is_wanted = is_whole & (np.arange(len(y)) % 2 == side)
        cases = np.concatenate([np.flatnonzero(is_wanted & (y == label))[:150] for label in "NA"])
        return X[cases], y[cases]

    return closed_form(*some(0), negative="N").explain(*some(1)).deletion


def main(folder=None):
    print(f"Intersection over union (marks on the right channel), for causes of {WIDTHS} samples")
    for cause in CAUSES:
        cells = (overlap(cause, width) for width in WIDTHS)
        print(f"{cause:10}", *(f"{iou:.2f} ({right:4.0%})" for iou, right in cells), flush=True)
    for cause in ("tone", "noise"):
        iou, right = overlap(cause, 64, with_network)
        print(f"{cause}, 64 samples, with a network: {iou:.2f} ({right:.0%})", flush=True)
    if folder:
        print("Other patients:", on_beats(*other_patients(folder)))
        print("The same, with a network:", on_beats(*other_patients(folder), with_network))
        print("Later beats of record 208:", on_beats(*later_beats(folder)))
        print("Atrial fibrillation:", on_fibrillation(folder))


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    main(*sys.argv[1:])
