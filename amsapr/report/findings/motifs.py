"""Motifs as position weight matrices: fitted on half of the units, tested on the other half."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amsapr.data.dna import BASES
from amsapr.data.sequences import Sequences
from amsapr.report.charts import Chart
from amsapr.report.findings import logos
from amsapr.report.findings.causes import MOST_CAUSES, Cause
from amsapr.report.findings.contrast import Contrast, Measure, Sign

_LARGEST_ALPHABET, _LONGEST_CASE = 30, 5000
_SEEDS, _ROUNDS, _WORDS = 3, 3, 4096
_WIDEST_FIXED = 24
_FEWEST_SITES, _FEWEST_LETTERS = 4, 3


@dataclass(frozen=True, eq=False)
class Letters:
    """`rows` is `[cases, steps]` indices into `alphabet`; its size is any other letter, or none."""

    rows: np.ndarray
    lengths: np.ndarray
    alphabet: str

    @classmethod
    def of(cls, data: Sequences) -> "Letters | None":
        """None if the symbols are words, or too many for a logo."""
        vocabulary, steps = data.vocabulary or (), data.values[data.rows(), 0]
        seen = np.bincount(steps[steps >= 0], minlength=len(vocabulary))
        used = {symbol: count for symbol, count in zip(vocabulary, seen, strict=True) if count}
        if data.values.shape[1] > 1 or not 2 <= len(used) <= _LARGEST_ALPHABET:
            return None
        if sum(used.get(base, 0) for base in BASES) > 0.95 * seen.sum():
            alphabet = BASES
        elif all(len(s) == 1 and s.isascii() and s.isalnum() for s in used):
            alphabet = "".join(used)
        else:
            return None
        size, longest = len(alphabet), min(2 * np.quantile(data.lengths, 0.9), _LONGEST_CASE)
        code = np.array(
            [*(alphabet.index(s) if s in set(alphabet) else size for s in vocabulary), size]
        )
        lengths = np.minimum(data.lengths, max(int(longest), 1))
        rows = np.full((len(data), lengths.max()), size, np.uint8)
        for row, case, length in zip(rows, data, lengths, strict=True):
            row[:length] = code[case[:length, 0]]
        return cls(rows, lengths, alphabet)

    @property
    def size(self) -> int:
        return len(self.alphabet)

    def strands(self, both: bool, margin: int) -> np.ndarray:
        """`[cases, strands, steps]` with `margin` blanks at each end."""
        rows = np.pad(self.rows, ((0, 0), (margin, margin)), constant_values=self.size)
        return np.stack([rows, _other_strand(rows)] if both else [rows], axis=1)

    def ends(self) -> np.ndarray:
        """The rows lined up at their last letters."""
        steps = np.arange(self.rows.shape[1])[None] + self.lengths[:, None]
        return np.take_along_axis(self.rows, steps % self.rows.shape[1], axis=1)


class Motif(Measure):
    """A case's best match. `sites` is `[cases, width]`, the letters there."""

    family, directions = "motif", (1,)

    def __init__(self, scores: np.ndarray, sites: np.ndarray, alphabet: str) -> None:
        self.values, self.sites, self.alphabet = scores[:, None], sites, alphabet
        self.positions: list[str] = []
        self.is_reversed = np.zeros(len(scores), bool)

    def is_on_both_strands(self, sign: Sign) -> bool:
        return bool(0.15 < self.is_reversed[sign.shows & sign.contrast.ours].mean() < 0.85)

    def columns(self, sign: Sign) -> np.ndarray:
        cases = sign.shows & sign.contrast.ours
        columns, is_reversed = self.sites[cases], self.is_reversed[cases].mean() > 0.5
        # Motifs that lie on both strands are usually written with their purines in the majority.
        if self.is_on_both_strands(sign):
            is_reversed = np.isin(columns, (0, 2)).mean() < 0.5
        return _other_strand(columns) if is_reversed else columns

    def consensus(self, sign: Sign) -> str:
        text = logos.consensus(self.columns(sign), self.alphabet).strip(".")
        if re.search(r"\w{8}", text) and not self.positions:
            # Lone letters far from so long a core are no part of it.
            return re.sub(r"^(\w\.{2,})+|(\.{2,}\w)+$", "", text)
        return text

    def words(self, sign: Sign) -> str:
        motif = logos.keyed(self.consensus(sign), self.alphabet)
        if self.positions:
            whole = logos.consensus(self.columns(sign), self.alphabet)
            first = self.positions[len(whole) - len(whole.lstrip("."))]
            return f"the letters from position {first} read {motif}"
        strands = ", on either strand" * self.is_on_both_strands(sign)
        return f"there is the motif {motif}, at no fixed place{strands}"

    def picture(self, sign: Sign) -> Chart:
        columns = self.columns(sign)
        names = self.positions or [str(i + 1) for i in range(columns.shape[1])]
        title = f"{self.consensus(sign)}: {len(columns):,} sites"
        return logos.logo(columns, self.alphabet, names, title)


def find_motifs(contrast: Contrast, letters: Letters) -> list[Cause]:
    """One motif after another, each sought among the cases that lack those before it."""
    causes: list[Cause] = []
    rest = contrast
    for _ in range(MOST_CAUSES):
        if not rest.can_test:
            break
        signs = [*_fixed(rest, letters), *_floating(rest, letters)]
        best = max(signs, key=lambda sign: sign.merit, default=None)
        if best is None or not rest.confirms(best, is_further=bool(causes)):
            break
        rest = rest.among(~best.shows, ~best.shows)
        motif, best = best.measure, replace(best, contrast=contrast)
        assert isinstance(motif, Motif)
        text = motif.consensus(best)
        is_new = not any(_is_alike(text, cause.consensus, letters.alphabet) for cause in causes)
        if is_new and len(text.replace(".", "")) >= (1 if motif.positions else _FEWEST_LETTERS):
            counts = logos.counts(motif.columns(best), letters.size)
            cause = Cause.of([best])
            causes.append(replace(cause, consensus=text, alphabet=letters.alphabet, counts=counts))
    return causes


def _is_alike(text: str, earlier: str, alphabet: str) -> bool:
    """Whether most letters of a consensus fit an earlier one, as a weak form of it would."""
    if not text:
        return True
    ours, theirs = logos.allowed(text, alphabet), logos.allowed(earlier, alphabet)
    theirs = np.pad(theirs, ((len(ours), len(ours)), (0, 0)))
    placed = sliding_window_view(theirs, len(ours), axis=0)
    forms = [ours, ours[::-1, ::-1]] if alphabet == BASES else [ours]
    matches = max((placed & form.T[None]).any(axis=1).sum(axis=1).max() for form in forms)
    return bool(matches >= 0.8 * min(ours.any(axis=1).sum(), theirs.any(axis=1).sum()))


def _fixed(contrast: Contrast, letters: Letters) -> Iterator[Sign]:
    """The telling columns of the cases lined up at their start, and at their end."""
    ours, theirs = contrast.choosing
    steps, size = letters.rows.shape[1], letters.size
    from_start = [str(i + 1) for i in range(steps)]
    from_end = [f"t{i - steps + 1 or ''}" for i in range(steps)]
    alignments = [(letters.rows, from_start), (letters.ends(), from_end)]
    for rows, names in alignments[: 1 + bool(np.ptp(letters.lengths))]:
        background = logos.counts(rows[theirs], size) + 1.0
        weights, bits = _weights(rows[ours], background / background.sum(axis=1, keepdims=True))
        if not bits.any():
            continue
        first = int(np.convolve(bits, np.ones(min(_WIDEST_FIXED, steps)), "valid").argmax())
        part = _core(bits[first : first + _WIDEST_FIXED], first)
        scores = weights[np.arange(steps)[None, part], rows[:, part]].sum(axis=1)
        motif = Motif(scores, rows[:, part], letters.alphabet)
        motif.positions, motif.preference = names[part], 0.02
        yield from contrast.signs(motif)


def _floating(contrast: Contrast, letters: Letters) -> Iterator[Sign]:
    width = 16 if letters.alphabet == BASES else 9
    seen = np.bincount(letters.rows.ravel(), minlength=letters.size + 1)[: letters.size] + 1.0
    background = np.tile(seen / seen.sum(), (width, 1))
    for both in (False, True)[: 1 + (letters.alphabet == BASES)]:
        strands = letters.strands(both, width // 2)
        windows = sliding_window_view(strands, width, axis=2)
        for sites in _seeds(contrast, windows, letters.size):
            if (sign := _refined(contrast, letters, windows, sites, background)) is not None:
                yield sign


def _seeds(contrast: Contrast, windows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """The windows around each of the words that best tell the class from the others."""
    length = int(np.clip(np.log(_WORDS) / np.log(size) + 0.5, 2, 6))
    first, base = (windows.shape[3] - length) // 2, size + 1
    angles, coded = [], []
    for side in contrast.choosing:
        middle = windows[..., first : first + length][side]
        words = sum(middle[..., i].astype(np.int64) * base**i for i in range(length))
        coded.append(np.where((middle < size).all(axis=3), words, base**length))
        cases = np.arange(side.sum())[:, None, None] * (base**length + 1)
        present = np.unique(coded[-1] + cases) % (base**length + 1)
        shares = (np.bincount(present, minlength=base**length + 1)[:-1] + 0.5) / (side.sum() + 1)
        angles.append(np.arcsin(np.sqrt(shares)))
    ours = np.flatnonzero(contrast.choosing[0])
    for word in np.argsort(angles[1] - angles[0], kind="stable")[:_SEEDS]:
        case, strand, step = np.nonzero(coded[0] == word)
        yield windows[ours[case], strand, step]


def _refined(
    contrast: Contrast,
    letters: Letters,
    windows: np.ndarray,
    sites: np.ndarray,
    background: np.ndarray,
) -> Sign | None:
    """Fits a matrix to `sites`, takes the class's best matches as the new sites, and repeats."""
    best, cases = None, np.arange(len(windows))
    for _ in range(_ROUNDS):
        weights, bits = _weights(sites, background)
        if len(sites) < _FEWEST_SITES or not bits.any():
            break
        scores: np.ndarray = np.zeros(windows.shape[:3], np.float32)
        for column in np.flatnonzero(bits):
            scores += weights[column].take(windows[..., column])
        strand, step = np.divmod(scores.reshape(len(cases), -1).argmax(axis=1), scores.shape[2])
        matches = windows[cases, strand, step]
        motif = Motif(scores[cases, strand, step], matches[:, _core(bits)], letters.alphabet)
        motif.is_reversed = strand == 1
        if not (signs := contrast.signs(motif)):
            break
        best, sites = signs[0], matches[signs[0].shows & contrast.choosing[0]]
    return best


def _weights(sites: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`[width, size + 1]` log-odds and `[width]` bits; zero in a column that chance explains."""
    size = background.shape[1]
    seen = logos.counts(sites, size)
    totals = seen.sum(axis=1, keepdims=True)
    odds = np.log2((seen + size * background / 2) / (totals + size / 2) / background)
    bits = (seen * odds).sum(axis=1)
    # Twice the nats follow χ², whose upper thousandth is near this.
    is_telling = 2 * np.log(2) * bits > size + 4 * np.sqrt(2 * size)
    weights = np.c_[odds, odds.min(axis=1)] * is_telling[:, None]
    return weights.astype(np.float32), is_telling * bits / max(len(sites), 1)


def _core(bits: np.ndarray, first: int = 0) -> slice:
    strong = first + np.flatnonzero(bits >= min(0.1, bits.max()))
    return slice(strong[0], strong[-1] + 1)


def _other_strand(letters: np.ndarray) -> np.ndarray:
    return np.array([3, 2, 1, 0, 4], np.uint8)[letters[..., ::-1]]
