"""The default model's warm fit and predict beside MiniRocket's, on generated data of many shapes.

python -m benchmarks.shapes
"""

import os
from functools import partial

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

from amsapr import MultiScaleClassifier
from benchmarks.measure import best_time, print_table

REPEATS = 7  # the first compiles, and the next few meet the other model's spinning threads
# Cases, steps, channels and classes.
SHAPES = [
    (40, 350, 1, 2),
    (160, 700, 1, 3),
    (900, 100, 1, 7),
    (632, 19, 16, 2),
    (350, 900, 5, 4),
    (3000, 400, 1, 2),
    (50, 30_000, 1, 2),
]


def generated(cases: int, steps: int, channels: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """`[cases, channels, steps]` of drifting noise, with each class's own faint tone."""
    rng, y = np.random.default_rng(1), np.arange(cases) % classes
    noise, drift = rng.normal(size=(2, cases, channels, steps))
    tones = np.sin((0.4 + 0.1 * y[:, None]) * np.arange(steps) + rng.uniform(0, 6, (cases, 1)))
    return (noise + 0.1 * drift.cumsum(axis=2) + 0.3 * tones[:, None]).astype(np.float32), y


def measure(shape: tuple[int, int, int, int]) -> list[object]:
    x, y = generated(*shape)
    ours = MultiScaleClassifier(train=False, channels_first=True, random_state=0)
    models = ours, MiniRocketClassifier(n_jobs=os.cpu_count(), random_state=0)
    fits = [best_time(partial(model.fit, x, y), REPEATS) for model in models]
    predictions = [best_time(partial(model.predict, x), REPEATS) for model in models]
    ratios = [f"{theirs / own:.1f}×" for own, theirs in (fits, predictions)]
    return ["{:,} × {:,} × {}, {}".format(*shape), *fits, ratios[0], *predictions, ratios[1]]


if __name__ == "__main__":
    header = ["Cases × steps × channels, classes"]
    for work in ("Fit", "Predict"):
        header += [f"{work}, s", "MiniRocket, s", "Faster by"]
    print_table(header, [measure(shape) for shape in SHAPES])
