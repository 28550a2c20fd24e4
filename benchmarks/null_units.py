"""How many independent units are found in real data sets, which must not collapse."""

import numpy as np

import amsapr
from amsapr.data.convert import as_sequences
from amsapr.data.units import with_units
from benchmarks.measure import data_folder, print_table

FILES = {
    "Bonn": ["bonn"],
    "Splice": ["splice/splice.data"],
    "Promoters": ["promoters/promoters.data"],
    "CTCF": ["ctcf/CTCF.train.fasta"],
    "Peptides": ["peptides/ACPs_Breast_cancer.csv"],
    "SCOP 1.1": ["scop/1.1.train.fasta"],
    "HDFS": ["hdfs/abnormal.txt", "hdfs/normal.txt"],
}


def row(name, data, labels) -> list:
    found = with_units(data, labels)
    return [name, len(data), found.units.max() + 1, found.kept_together]


def array_row(path, cases: str, labels: str) -> list:
    arrays = np.load(path)
    X = arrays[cases]
    data = as_sequences(X, channels_first=X.ndim == 3 and X.shape[1] < X.shape[2])
    return row(path.stem, data, arrays[labels])


def main() -> None:
    folder, rows = data_folder(), []
    for name, files in FILES.items():
        data = amsapr.read(*(folder / file for file in files))
        rows.append(row(name, data, data.labels))
    rows.append(array_row(folder / "subjects" / "har.npz", "X", "y"))
    archive = [array_row(path, "X_train", "y_train") for path in folder.glob("archive/*/*.npz")]
    archive.sort(key=lambda row: row[2] / row[1])
    print_table(["Data", "Cases", "Units", "Joined"], rows + archive[:4])
    kept = np.array([units / cases for _, cases, units, _ in archive])
    print(f"Of {len(kept)} archive sets, {(kept == 1).sum()} keep every case apart,")
    print(f"and {(kept >= 0.95).sum()} at least 95% of them.")


if __name__ == "__main__":
    main()
