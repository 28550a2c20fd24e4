"""Approximate motifs buried in long sequences, where no one or two symbols give them away."""

from dataclasses import dataclass

import numpy as np

from amsapr.data.sequences import Sequences

DNA, PROTEIN = "ACGT", "ACDEFGHIKLMNPQRSTVWY"


@dataclass(frozen=True)
class Motif:
    """Each positive holds `width` letters, `stride` steps apart, each redrawn with `mutation`."""

    letters: str
    length: int
    width: int
    mutation: float
    stride: int = 1
    either_strand: bool = False

    def task(self, count: int, rng: np.random.Generator) -> tuple[Sequences, np.ndarray]:
        """Cases and their labels. Every call draws another motif."""
        kinds, offsets = len(self.letters), np.arange(self.width) * self.stride
        motif, is_positive = rng.integers(kinds, size=self.width), rng.random(count) < 0.5
        values = rng.integers(kinds, size=(count, self.length), dtype=np.int8)
        for row in np.flatnonzero(is_positive):
            kept = rng.random(self.width) >= self.mutation
            values[row, rng.integers(self.length - offsets[-1]) + offsets[kept]] = motif[kept]
            if self.either_strand and rng.random() < 0.5:
                values[row] = kinds - 1 - values[row, ::-1]
        lengths = np.full(count, self.length)
        data = Sequences.packed(values.reshape(-1, 1), lengths, vocabulary=tuple(self.letters))
        return data, is_positive


MOTIFS = {
    "DNA, 8 in 100": Motif(DNA, 100, 8, 0.1),
    "DNA, 12 in 100, either strand": Motif(DNA, 100, 12, 0.15, either_strand=True),
    "DNA, 10 in 250": Motif(DNA, 250, 10, 0.1),
    "DNA, 10 in 250, either strand": Motif(DNA, 250, 10, 0.05, either_strand=True),
    "DNA, 9 in 120, every 2nd step": Motif(DNA, 120, 9, 0.1, stride=2),
    "DNA, 9 in 120, every 4th step": Motif(DNA, 120, 9, 0.1, stride=4),
    "DNA, 10 in 250, every 4th step": Motif(DNA, 250, 10, 0.1, stride=4),
    "protein, 7 in 120": Motif(PROTEIN, 120, 7, 0.3),
}
