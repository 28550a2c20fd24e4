"""How often real data is marked as unlike the training data, as it is and when damaged.

python -m benchmarks.ranges DATA, a folder with `archive`, `subjects`, `servers`, `skab` and `nab`.
"""

import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import amsapr
from amsapr.data.convert import as_sequences
from amsapr.data.schema import Schema
from amsapr.data.sequences import Sequences

Split = tuple[str, str, Sequences, Sequences]
DAMAGE = {"as it is": 1, "× 1,000": 1e3, "÷ 1,000": 1e-3, "flat": 0, "blank": np.nan}
MOST_CASES = 1500


def splits(root: Path) -> Iterator[Split]:
    """Each suite's sets, as training data and new data."""
    for path in sorted(root.glob("archive/**/*.npz")):
        file = np.load(path)
        yield "archive", path.stem, *(_signals(file[name]) for name in ("X_train", "X_test"))
    for path in sorted(root.glob("subjects/*.npz")):
        file = np.load(path)
        X, is_new = file["X"], np.unique(file["groups"], return_inverse=True)[1] % 2 == 1
        yield "new people", path.stem, _signals(X[~is_new]), _signals(X[is_new])
    for path in sorted(root.glob("servers/*_train.csv.gz")):
        month = amsapr.read(path, like={}, window=16)
        later = amsapr.read(path.with_name(path.name.replace("train", "test")), like=month)
        yield "servers, later", path.name, month, later[later.labels == 0]
    pumps = sorted(root.glob("skab/valve1/*.csv"), key=lambda path: int(path.stem))
    first = amsapr.read(*pumps[:8], label="anomaly", window=64)
    yield "SKAB, later", "valve1", first, amsapr.read(*pumps[8:], like=first)
    incidents = root / "nab/labels/combined_windows.json"
    for path in sorted(root.glob("nab/data/real*/*.csv")):
        windows = amsapr.read(path, incidents=incidents, like={}, window=64, stride=16)
        later = windows[len(windows) // 2 :]
        if later.labels is not None:
            later = later[later.labels.astype(int) == 0]
        yield "NAB, later", path.stem, windows[: len(windows) // 2], later


def _signals(X: np.ndarray) -> Sequences:
    X = X[:: len(X) // MOST_CASES + 1]
    return as_sequences(X, channels_first=X.ndim == 3 and X.shape[1] < X.shape[2])


def marked(schema: Schema, data: Sequences, factor: float) -> np.ndarray:
    """Whether each case is marked, once its first channel is multiplied by `factor`."""
    values = data.values.astype(float)
    values[:, 0] *= factor
    return np.array([bool(marks) for marks in schema.unlike_training(replace(data, values=values))])


def main(root: Path) -> None:
    warnings.simplefilter("ignore", amsapr.Notice)
    suites: dict[str, list[list[np.ndarray]]] = {}
    for suite, name, training, new in splits(root):
        schema = Schema.of(training)
        found = [marked(schema, new, factor) for factor in DAMAGE.values()]
        suites.setdefault(suite, []).append(found)
        if found[0].any():
            print(f"{name}: {found[0].sum()} of {len(new)} marked as they are", file=sys.stderr)
    print("| New data | Sets | Cases |", " | ".join(DAMAGE), "|")
    for suite, sets in suites.items():
        columns = [np.concatenate(column) for column in zip(*sets, strict=True)]
        shares = " | ".join(f"{column.mean():.2%}" for column in columns)
        print(f"| {suite} | {len(sets)} | {len(columns[0]):,} | {shares} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
