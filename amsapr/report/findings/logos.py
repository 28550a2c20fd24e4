"""Sequence logos. Letters are indices into an alphabet; its size stands for any other, or none."""

from functools import cache

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath

from amsapr.data.dna import BASES
from amsapr.report.charts import Axis, Chart, Shape
from amsapr.rules.named_sets import IUPAC

_AMBIGUOUS = {bases: code for code, bases in IUPAC.items() if len(bases) == 2}
_COLOURS = ["#1a9850", "#2166ac", "#e08214", "#d6322b", "#7b3294", "#01858b", "#8c510a", "#c51b7d"]


def counts(columns: np.ndarray, size: int) -> np.ndarray:
    """`[cases, width]` letters to `[width, size]`."""
    return np.stack([np.bincount(column, minlength=size + 1)[:size] for column in columns.T])


def logo(columns: np.ndarray, alphabet: str, names: list[str], title: str) -> Chart:
    shares, size = _shares(columns, alphabet), len(alphabet)
    bits = np.log2(size) + (shares * np.log2(np.maximum(shares, 1e-12))).sum(axis=1)
    bits -= (size - 1) / (2 * np.log(2) * np.maximum((columns < size).sum(axis=0), 1))
    shapes = []
    for column, heights in enumerate(shares * bits.clip(0)[:, None]):
        order = np.argsort(heights)
        for letter, top in zip(order, heights[order].cumsum(), strict=True):
            if heights[letter] > np.log2(size) / 100:
                scale, corner = [[0.92, heights[letter]]], [[column + 0.04, top - heights[letter]]]
                rings = [ring * scale + corner for ring in _outline(alphabet[letter])]
                shapes.append(Shape(rings, _COLOURS[letter % len(_COLOURS)]))
    ticks = [(i + 0.5, name) for i, name in enumerate(names)][:: 1 + len(names) // 11]
    x, y = Axis(0, len(names), ticks), Axis.over(0, np.log2(size), "bits", whole=True)
    return Chart(x, y, shapes=shapes, title=title)


def consensus(columns: np.ndarray, alphabet: str) -> str:
    """One sign for each column; a dot is any letter."""
    return "".join(_agreed(column, alphabet) for column in _shares(columns, alphabet))


def allowed(text: str, alphabet: str) -> np.ndarray:
    """`[signs, size]`, the letters that each sign of a consensus names; a dot names none."""
    meanings = {code: pair for pair, code in _AMBIGUOUS.items()} if alphabet == BASES else {}
    return np.array([[letter in meanings.get(sign, sign) for letter in alphabet] for sign in text])


def keyed(text: str, alphabet: str) -> str:
    """A consensus with the meaning of its signs."""
    codes = _AMBIGUOUS.items() if alphabet == BASES else ()
    key = [f"{code} is {pair[0]} or {pair[1]}" for pair, code in codes if code in text]
    key += ["a dot is any letter"] * ("." in text)
    return f"{text} ({'; '.join(key)})" if key else text


def _shares(columns: np.ndarray, alphabet: str) -> np.ndarray:
    seen = counts(columns, len(alphabet))
    return seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)


@cache
def _outline(letter: str) -> list[np.ndarray]:
    """The letter's rings in a unit square. A narrow letter, such as I, stays narrow."""
    font = FontProperties(family="DejaVu Sans", weight="bold")
    rings = [np.asarray(ring) for ring in TextPath((0, 0), letter, 30, font).to_polygons()]
    points = np.concatenate(rings)
    middle, extent = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
    return [(ring - middle) / np.maximum(extent, [14, 0]) + 0.5 for ring in rings]


def _agreed(shares: np.ndarray, alphabet: str) -> str:
    first, second = np.argsort(-shares)[:2]
    if shares[first] >= 0.5 and shares[first] >= 2 * shares[second]:
        return alphabet[first]
    if alphabet == BASES and shares[first] + shares[second] >= 0.75:
        return _AMBIGUOUS["".join(sorted(alphabet[first] + alphabet[second]))]
    return "."
