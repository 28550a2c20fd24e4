"""The motif that flagged symbol sequences share, drawn as a logo."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath

from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.report import alignment
from amsapr.report.charts import Axis, Chart, Glyph
from amsapr.report.deletion import marked_steps
from amsapr.report.shared import Shared
from amsapr.report.symbols import symbol_counts

_DNA = "ACGT"
_AMBIGUOUS = {"AG": "R", "CT": "Y", "CG": "S", "AT": "W", "GT": "K", "AC": "M"}
_COLOURS = ["#1a9850", "#2166ac", "#e08214", "#d6322b", "#7b3294", "#01858b", "#8c510a", "#c51b7d"]
_LARGEST_ALPHABET, _FEWEST_CASES = 30, 8
_STEPS_SEARCHED, _WIDEST_LOGO = 120, 36
_TELLING_BITS = 0.1


def shared_motif(flagged: Sequences, evidence: list[list[Span]]) -> Shared:
    alphabet = _alphabet(flagged) if len(flagged) >= _FEWEST_CASES else ""
    return _logo(flagged, evidence, alphabet) if alphabet else Shared()


def _alphabet(data: Sequences) -> str:
    """The letters of a logo; none if the symbols are words, or too many."""
    seen, vocabulary = symbol_counts(data).sum(axis=0), data.vocabulary or ()
    used = {symbol: count for symbol, count in zip(vocabulary, seen, strict=True) if count}
    if data.values.shape[1] > 1 or not 2 <= len(used) <= _LARGEST_ALPHABET:
        return ""
    if sum(used.get(base, 0) for base in _DNA) > 0.95 * seen.sum():
        return _DNA
    drawable = all(len(s) == 1 and s.isascii() and s.isalnum() for s in used)
    return "".join(used) if drawable else ""


def _logo(data: Sequences, evidence: list[list[Span]], alphabet: str) -> Shared:
    size = len(alphabet)
    code = np.array([*(alphabet.find(s) % (size + 1) for s in data.vocabulary or ()), size])
    cases = [code[case[:, 0]] for case in data]
    marks = [marked_steps(spans, len(case)) for spans, case in zip(evidence, cases, strict=True)]
    usual = alignment.background(np.concatenate(cases), size)
    gain, fixed = max(_fixed_logos(cases, marks, alphabet, usual), key=lambda pair: pair[0])

    middles = np.array([(spans[0].start + spans[0].stop) // 2 for spans in evidence])
    steps = min(_STEPS_SEARCHED, data.lengths.max())
    firsts = np.minimum(middles - steps // 2, data.lengths - steps).clip(0)
    letters, marked = _cut(cases, firsts, steps, size), _cut(marks, firsts, steps, False)
    width = int(min(14 if alphabet == _DNA else 7, steps))
    shuffled = _cut(list(map(np.random.default_rng(0).permutation, cases)), firsts, steps, size)
    found, by_chance = (
        alignment.floating(rows, marked, size, width, both_strands=alphabet == _DNA)
        for rows in (letters, shuffled)
    )
    is_real = found.gain > 2 * by_chance.gain + 0.3 and len(found.columns) >= _FEWEST_CASES
    if gain > 1 and (gain > 0.7 * found.gain or not is_real):
        return fixed
    return _floating_logo(found, alphabet, usual) if is_real else Shared()


def _cut(rows: list[np.ndarray], firsts: np.ndarray, steps: int, filler: int) -> np.ndarray:
    """`[cases, steps]` from each row's `first` on, which may lie before its start."""
    cut = np.full((len(rows), steps), filler)
    for target, row, first in zip(cut, rows, firsts, strict=True):
        part = row[max(first, 0) : first + steps]
        target[max(-first, 0) :][: len(part)] = part
    return cut


def _fixed_logos(
    cases: list[np.ndarray], marks: list[np.ndarray], alphabet: str, usual: np.ndarray
) -> Iterator[tuple[float, Shared]]:
    """The logo of the cases lined up at their start, and at their end, each with its bits."""
    lengths = np.array([len(case) for case in cases])
    steps = int(min(np.median(lengths), 2000))
    for from_end, firsts in ((False, lengths * 0), (True, lengths - steps)):
        columns = _cut(cases, firsts, steps, len(alphabet))
        part, gain = _telling(columns, usual)
        name = (lambda i: f"t{i - steps + 1 or ''}") if from_end else (lambda i: str(i + 1))
        names = [name(i) for i in range(part.start, part.stop)]
        often = _cut(marks, firsts, steps, False)[:, part].mean(axis=0) >= 0.5
        chart, consensus = _drawn(columns[:, part], alphabet, names)
        bands = [] if often.all() else [(float(i), i + 1.0) for i in np.flatnonzero(often)]
        lead = len(consensus) - len(consensus.lstrip("."))
        consensus = consensus.strip(".")
        where = f"from position {names[lead]}" if consensus else ""
        caption = (
            f"{len(cases)} flagged cases lined up at their {'end, t' if from_end else 'start'}. "
            "The taller a letter, the more of them agree on it."
        ) + " Shaded positions are marked in most of them." * bool(bands)
        finding = f"The flagged cases tend to read {_keyed(consensus, alphabet)} {where}."
        yield gain, Shared(consensus and finding, caption, [replace(chart, bands=bands)], consensus)


def _floating_logo(found: alignment.Alignment, alphabet: str, usual: np.ndarray) -> Shared:
    columns, either = found.columns, 0.2 < found.reversed_share < 0.8
    columns = columns[:, _telling(columns, usual)[0]]
    # Motifs that lie on both strands are usually written with their purines in the majority.
    if np.isin(columns, (0, 2)).mean() < 0.5 if either else found.reversed_share > 0.5:
        columns = alignment.other_strand(columns)
    chart, consensus = _drawn(columns, alphabet, [str(i + 1) for i in range(columns.shape[1])])
    consensus = consensus.strip(".")
    if re.search(r"\w{8}", consensus):  # lone letters far from so long a core are no part of it
        consensus = re.sub(r"^(\w\.{2,})+|(\.{2,}\w)+$", "", consensus)
    where = "at no fixed place" + ", on either strand" * either
    caption = (
        f"{len(columns)} flagged cases lined up on the best match among their marked stretches. "
        "The taller a letter, the more of them agree on it. Shuffled sequences give no such motif."
    )
    finding = f"The flagged cases share the motif {_keyed(consensus, alphabet)}, {where}."
    return Shared(consensus and finding, caption, [chart], consensus)


def _keyed(consensus: str, alphabet: str) -> str:
    """The consensus with the meaning of its signs."""
    codes = _AMBIGUOUS.items() if alphabet == _DNA else ()
    key = [f"{code} is {pair[0]} or {pair[1]}" for pair, code in codes if code in consensus]
    key += ["a dot is any letter"] * ("." in consensus)
    return f"{consensus} ({'; '.join(key)})" if key else consensus


def _telling(columns: np.ndarray, usual: np.ndarray) -> tuple[slice, float]:
    """The run of columns that says most, with one more on each side, and its bits."""
    bits = alignment.information(columns, usual).clip(0)
    width = min(_WIDEST_LOGO, len(bits))
    first = int(np.convolve(bits, np.ones(width), "valid").argmax())
    run = bits[first : first + width]
    strong = first + np.flatnonzero(run >= min(_TELLING_BITS, run.max()))
    part = slice(max(strong[0] - 1, 0), min(strong[-1] + 2, len(bits)))
    return part, float(bits[strong].sum())


def _drawn(columns: np.ndarray, alphabet: str, names: list[str]) -> tuple[Chart, str]:
    """A sequence logo and its consensus, in which a dot is any letter."""
    seen = alignment.counts(columns, len(alphabet))
    shares = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    most = np.log2(len(alphabet))
    bits = most + (shares * np.log2(np.maximum(shares, 1e-12))).sum(axis=1)
    bits -= (len(alphabet) - 1) / (2 * np.log(2) * np.maximum(seen.sum(axis=1), 1))
    outlines, glyphs = [_outline(letter) for letter in alphabet], []
    for column, heights in enumerate(shares * bits.clip(0)[:, None]):
        order = np.argsort(heights)
        for letter, top in zip(order, heights[order].cumsum(), strict=True):
            if heights[letter] > most / 200:
                scale, corner = [[0.92, heights[letter]]], [[column + 0.04, top - heights[letter]]]
                rings = [ring * scale + corner for ring in outlines[letter]]
                glyphs.append(Glyph(rings, _COLOURS[letter % len(_COLOURS)]))
    ticks = [(i + 0.5, name) for i, name in enumerate(names)][:: 1 + len(names) // 11]
    x, y = Axis(0, len(names), ticks, "position"), Axis.over(0, most, "bits", whole=True)
    consensus = "".join(_consensus(column, alphabet) for column in shares)
    return Chart(x, y, glyphs=glyphs, title="Sequence logo", form="wide"), consensus


def _outline(letter: str) -> list[np.ndarray]:
    """The letter's rings in a unit square. A narrow letter, such as I, stays narrow."""
    font = FontProperties(family="DejaVu Sans", weight="bold")
    rings = [np.asarray(ring) for ring in TextPath((0, 0), letter, 30, font).to_polygons()]
    points = np.concatenate(rings)
    middle, extent = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
    return [(ring - middle) / np.maximum(extent, [14, 0]) + 0.5 for ring in rings]


def _consensus(shares: np.ndarray, alphabet: str) -> str:
    first, second = np.argsort(-shares)[:2]
    if shares[first] >= 0.5 and shares[first] >= 2 * shares[second]:
        return alphabet[first]
    if alphabet == _DNA and shares[first] + shares[second] >= 0.75:
        return _AMBIGUOUS["".join(sorted(alphabet[first] + alphabet[second]))]
    return "."
