"""Whether symbols are amino acids, and which of those are alike."""

import numpy as np

from amsapr.data.sequences import Sequences

PROPERTY_NAMES = (
    *("hydropathy", "polarity", "volume", "composition"),
    *("charge", "helix", "sheet", "aromatic"),
)
# Hydropathy is Kyte and Doolittle's; polarity, volume and composition are Grantham's; the
# propensities for helix and sheet are Chou and Fasman's.
_TABLE = {
    "A": (1.8, 8.1, 31, 0, 0, 1.42, 0.83, 0),
    "C": (2.5, 5.5, 55, 2.75, 0, 0.70, 1.19, 0),
    "D": (-3.5, 13.0, 54, 1.38, -1, 1.01, 0.54, 0),
    "E": (-3.5, 12.3, 83, 0.92, -1, 1.51, 0.37, 0),
    "F": (2.8, 5.2, 132, 0, 0, 1.13, 1.38, 1),
    "G": (-0.4, 9.0, 3, 0.74, 0, 0.57, 0.75, 0),
    "H": (-3.2, 10.4, 96, 0.58, 0, 1.00, 0.87, 1),
    "I": (4.5, 5.2, 111, 0, 0, 1.08, 1.60, 0),
    "K": (-3.9, 11.3, 119, 0.33, 1, 1.16, 0.74, 0),
    "L": (3.8, 4.9, 111, 0, 0, 1.21, 1.30, 0),
    "M": (1.9, 5.7, 105, 0, 0, 1.45, 1.05, 0),
    "N": (-3.5, 11.6, 56, 1.33, 0, 0.67, 0.89, 0),
    "P": (-1.6, 8.0, 32.5, 0.39, 0, 0.57, 0.55, 0),
    "Q": (-3.5, 10.5, 85, 0.89, 0, 1.11, 1.10, 0),
    "R": (-4.5, 10.5, 124, 0.65, 1, 0.98, 0.93, 0),
    "S": (-0.8, 9.2, 32, 1.42, 0, 0.77, 0.75, 0),
    "T": (-0.7, 8.6, 61, 0.71, 0, 0.83, 1.19, 0),
    "V": (4.2, 5.9, 84, 0, 0, 1.06, 1.70, 0),
    "W": (-0.9, 5.4, 170, 0.13, 0, 1.08, 1.37, 1),
    "Y": (-1.3, 6.2, 136, 0.20, 0, 0.69, 1.47, 1),
}
AMINO_ACIDS = "".join(_TABLE)
UNKNOWN = len(AMINO_ACIDS)
_FEWEST_KINDS, _LEAST_SHARE = 15, 0.95  # English spelt out in letters comes to about 0.88
_IDENTITY = 0.6  # the weight of being the very same amino acid, beside that of the properties


def is_protein(data: Sequences) -> bool:
    """Most amino acids occur, one symbol to a step, and little else does."""
    if data.vocabulary is None or data.values.shape[1] != 1:
        return False
    counts = np.bincount(residues(data[:: 1 + len(data) // 1000]), minlength=UNKNOWN + 1)
    known = counts[:UNKNOWN]
    is_varied = np.count_nonzero(known) >= _FEWEST_KINDS
    return bool(is_varied and known.sum() >= _LEAST_SHARE * counts.sum())


def residues(data: Sequences) -> np.ndarray:
    """Each step's place in `AMINO_ACIDS`, or `UNKNOWN`, with the cases end to end."""
    place = {letter: index for index, letter in enumerate(AMINO_ACIDS)}
    table = [place.get(symbol.upper(), UNKNOWN) for symbol in data.vocabulary or ()]
    return np.array([*table, UNKNOWN])[data.values[data.rows(), 0]]


def properties() -> np.ndarray:
    """`[amino acids, properties]`, standardised."""
    table = np.array(list(_TABLE.values()))
    return (table - table.mean(axis=0)) / table.std(axis=0)


def likeness() -> np.ndarray:
    """`[amino acids, amino acids]` cosines: 1 for the same, and near 0 for unrelated ones."""
    own = properties() / np.linalg.norm(properties(), axis=1, keepdims=True)
    vectors = np.hstack([own, _IDENTITY * (np.eye(UNKNOWN) - 1 / UNKNOWN)])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors @ vectors.T
