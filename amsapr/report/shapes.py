"""What the marked stretches of signals share: level, spread, frequency and waveform."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amsapr.data.clock import duration, time_unit
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.report.charts import Axis, Chart, Line
from amsapr.report.deletion import marked_steps
from amsapr.report.shared import Shared
from amsapr.report.words import channel_name, frequency, number

_SHORTEST, _LONGEST = 16, 1024
_CLEAR = 0.5  # separation, from 0 to 1, that is worth a sentence: an AUROC of 0.75
_ALIKE = 0.5  # correlation from which an average shows a shape
_FEWEST_ALIKE = 10  # fewer stretches of noise can be shifted to agree
_MOST = 0.5  # of a case
_LINES_SHOWN = 12


def shared_shape(flagged: Sequences, evidence: list[list[Span]], ordinary: Sequences) -> Shared:
    if not evidence:
        return Shared()
    spans = [spans[0] for spans in evidence]
    typical = int(np.median([span.stop - span.start for span in spans]))
    width = int(min(np.clip(typical, _SHORTEST, _LONGEST), np.median(flagged.lengths)))
    middles = [(span.start + span.stop) // 2 for span in spans]
    elsewhere = np.random.default_rng(0).integers(ordinary.lengths).tolist()
    marked, usual = _stretches(flagged, middles, width), _stretches(ordinary, elsewhere, width)
    if min(width, np.median(ordinary.lengths)) < 4 or min(len(marked), len(usual)) < 2:
        return Shared()
    contrasts = [
        max(_contrasts(marked[:, :, c], usual[:, :, c], flagged.rate))
        for c in range(marked.shape[2])
    ]
    votes = Counter(span.channel for span in spans)
    channels = sorted(range(len(contrasts)), key=lambda c: (-votes[c], -contrasts[c][0]))
    best, rate, length = channels[0], flagged.rate, np.median(flagged.lengths)
    clear = [c for c in channels[:2] if contrasts[c][0] >= max(_CLEAR, contrasts[best][0] - 0.1)]
    words = [f"{channel_name(flagged, c, quoted=True)} {contrasts[c][1]}" for c in clear]
    covered = [marked_steps(s, n).mean() for s, n in zip(evidence, flagged.lengths, strict=True)]
    finding = _sentence(words, None if np.median(covered) > _MOST else duration(typical, rate))
    context = int(min(2 * width, length, np.median(ordinary.lengths)))
    ours, theirs = _stretches(flagged, middles, context), _stretches(ordinary, elsewhere, context)
    shape, caption = _waveform(ours[:, :, best], theirs[:, :, best], flagged, best)
    spectrum = _spectrum(marked[:, :, best], usual[:, :, best], rate)
    return Shared(finding, caption, [shape, spectrum], channels=[*dict.fromkeys([best, *clear])])


def _sentence(contrasts: list[str], lasting: str | None) -> str:
    """`lasting` is None for evidence that is spread over a case."""
    extent = f"typically lasts {lasting}" if lasting else "is spread over most of a case"
    if contrasts:
        return f"In the flagged cases, {', and '.join(contrasts)}. This {extent}."
    return f"The evidence {extent}. It is no plain difference of level, spread or frequency."


def _stretches(data: Sequences, middles: list[int], width: int) -> np.ndarray:
    """`[cases, width, channels]` from the cases long enough. A gap takes its stretch's mean."""
    firsts = np.clip(np.array(middles) - width // 2, 0, data.lengths - width)
    rows = (data.starts + firsts)[data.lengths >= width, None] + np.arange(width)
    values = np.asarray(data.values[rows], float)
    known = np.isfinite(values)
    means = np.nansum(values, 1, keepdims=True) / np.maximum(known.sum(1, keepdims=True), 1)
    return np.where(known, values, means)


def _separation(marked: np.ndarray, usual: np.ndarray) -> float:
    return float(abs(np.sign(marked[:, None] - usual[None]).mean()))


def _contrasts(
    marked: np.ndarray, usual: np.ndarray, rate: float | None
) -> Iterator[tuple[float, str]]:
    """How well each plain property tells the stretches apart, and the words for it.

    Narrower properties are marked down a little, as they also respond to the broader ones.
    """
    levels = [stretches.mean(axis=1) for stretches in (marked, usual)]
    ours, theirs = map(np.median, levels)
    side = "higher" if ours > theirs else "lower"
    words = (
        f"is {side} than in ordinary cases ({number(ours, theirs)} against {number(theirs, ours)})"
    )
    yield _separation(*levels), words

    spreads = [stretches.std(axis=1) for stretches in (marked, usual)]
    ours, theirs = map(np.median, spreads)
    side = "more" if ours > theirs else "less"
    words = f"varies {side} than in ordinary cases (deviation {ours:.3g} against {theirs:.3g})"
    powers = [_power(stretches) for stretches in (marked, usual)]
    gain = np.median(powers[0], axis=0) / np.median(powers[1], axis=0)
    peak = int(gain.argmax())
    is_narrow = gain[peak] > 4 * np.median(gain) and peak > 0
    # A brief stretch has coarse bins, and a tone between two of them lights both.
    around = np.arange(max(peak - 1, 0), min(peak + 2, len(gain)))
    near = frequency((np.average(around, weights=gain[around]) + 1) / marked.shape[1], rate)
    if is_narrow:
        band = (
            f"has {float(f'{gain[peak]:.2g}'):,.0f} times the power of ordinary cases near {near}"
        )
        yield _separation(powers[0][:, peak], powers[1][:, peak]) - 0.02, band
    yield _separation(*spreads) - 0.01, words + (f", above all near {near}" if is_narrow else "")

    for extreme, side in ((np.max, "up"), (np.min, "down")):
        peaks = [extreme(stretches, axis=1) for stretches in (marked, usual)]
        ours, theirs = map(np.median, peaks)
        words = f"goes {side} to {number(ours, theirs)}, against {number(theirs, ours)}"
        is_spike = abs(ours - np.median(levels[0])) > 3 * np.median(spreads[0])
        yield _separation(*peaks) - 0.03 * (not is_spike), f"{words} in ordinary cases"


def _power(stretches: np.ndarray) -> np.ndarray:
    """`[stretches, frequencies]`, from one cycle a stretch up; never zero."""
    centred = stretches - stretches.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(centred * np.hanning(centred.shape[1])[None])[:, 1:]) ** 2
    return power / centred.shape[1] + 1e-30


def _spectrum(marked: np.ndarray, usual: np.ndarray, rate: float | None) -> Chart:
    decibels = [10 * np.log10(_power(stretches).mean(axis=0)) for stretches in (marked, usual)]
    cycles = np.arange(1, len(decibels[0]) + 1) / marked.shape[1]
    scale, unit = 1.0, "cycles a sample"
    if rate:
        name, seconds = time_unit(max(20 / rate, 1))
        scale, unit = rate * seconds, "Hz" if name == "s" else f"cycles per {name.rstrip('s')}"
    lines = [
        Line(cycles * scale, decibels[1], "other", "ordinary"),
        Line(cycles * scale, decibels[0], "bold", "marked"),
    ]
    x, y = Axis.over(0, scale / 2, unit), Axis.around(np.concatenate(decibels), "dB")
    return Chart(x, y, lines, title="Spectrum", form="wide")


def _waveform(
    marked: np.ndarray, usual: np.ndarray, data: Sequences, channel: int
) -> tuple[Chart, str]:
    """Smooth signals of any kind can be shifted to match, so ordinary stretches are the control."""
    (aligned, agreement), (others, control) = _aligned(marked), _aligned(usual[: len(marked)])
    order, ours, theirs = np.argsort(-agreement), np.median(agreement), np.median(control)
    figures = f"correlate {ours:.2f} with one another, and ordinary ones {theirs:.2f}"
    if len(marked) >= _FEWEST_ALIKE and ours >= _ALIKE and 1 - ours < (1 - theirs) * 2 / 3:
        aligned = aligned - aligned.mean(axis=1, keepdims=True) + aligned.mean()
        shown = aligned[order[np.linspace(0, len(order) - 1, _LINES_SHOWN).astype(int)]]
        main, title = aligned.mean(axis=0), "The recurring shape"
        lines = [Line.trace(row, style="faint") for row in shown]
        caption = (
            f"The mean of {len(marked)} marked stretches, shifted in time and level to match. "
        )
        caption += f"They {figures}."
    else:
        main, title = _middling(aligned), "A typical stretch"
        lines = [replace(Line.trace(_middling(others), style="other"), label="ordinary")]
        caption = f"No one waveform stands out: shifted to match, the marked stretches {figures}."
    x = Axis.steps(0, aligned.shape[1] - 1, data.rate)
    y = Axis.around(np.r_[np.quantile([line.y for line in lines], [0.005, 0.995]), main])
    lines.append(replace(Line.trace(main, style="bold"), label="marked" * (len(lines) == 1)))
    return Chart(
        x, y, lines, title=f"{title} of {channel_name(data, channel)}", form="wide"
    ), caption


def _middling(stretches: np.ndarray) -> np.ndarray:
    """The stretch whose level and spread are nearest the middle of their ranks."""
    ranks = np.argsort(np.argsort([stretches.mean(axis=1), stretches.std(axis=1)]))
    return stretches[np.abs(ranks - len(stretches) / 2).sum(axis=0).argmin()]


def _aligned(stretches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two thirds of each stretch, where it best matches the others, and how well it does."""
    raw = sliding_window_view(stretches, max(2, 2 * stretches.shape[1] // 3), axis=1)
    raw = raw[:, :: 1 + raw.shape[1] // 200]
    shifts = np.full(len(raw), raw.shape[1] // 2)
    norms = np.stack([views.std(axis=1) for views in raw]) * np.sqrt(raw.shape[2]) + 1e-300
    agreement = np.zeros(len(raw))

    def unit(index: int) -> np.ndarray:
        view = raw[index, shifts[index]]
        return (view - view.mean()) / norms[index, shifts[index]]

    total = sum(map(unit, range(len(raw))))
    for index in [*range(len(raw))] * 3:
        total = total - unit(index)
        match = (raw[index] - stretches[index].mean()) @ total / norms[index]
        shifts[index] = match.argmax()
        agreement[index] = unit(index) @ total / (np.linalg.norm(total) + 1e-300)
        total = total + unit(index)
    return raw[np.arange(len(raw)), shifts], agreement
