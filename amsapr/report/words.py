"""Models and numbers in plain words, for the terminal and the page."""

import numpy as np

from amsapr.data.clock import duration
from amsapr.data.sequences import Sequences
from amsapr.model import Model
from amsapr.rules.scorer import RuleScorer


def channel_name(data: Sequences, channel: int, *, quoted: bool = False) -> str:
    if data.channels:
        return f"“{data.channels[channel]}”" if quoted else data.channels[channel]
    return "the signal" if data.values.shape[1] == 1 else f"channel {channel}"


def cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"


def number(value: float, beside: float) -> str:
    """`value` with enough digits to tell it from `beside`."""
    gap = abs(value - beside) or abs(value) or 1
    return f"{value:.{int(np.clip(np.log10(abs(value) / gap + 1) + 3, 3, 12))}g}"


def frequency(cycles_a_sample: float, rate: float | None) -> str:
    if rate and cycles_a_sample * rate >= 0.5:
        return f"{float(f'{cycles_a_sample * rate:.2g}'):g} Hz"
    return f"a period of {duration(1 / cycles_a_sample, rate)}"


def percent(share: float) -> str:
    """Never rounds to none or all."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 1 else f"{share:.0%}"


def scales(model: Model) -> list[tuple[str, float]]:
    """Each scale in the data's own units, with its weight; none for a rule model."""
    noun = "sample" if model.schema.vocabulary is None else "symbol"
    lengths = getattr(model.scorer, "scales", ())
    weights = getattr(model.scorer, "scale_probabilities", ())
    pairs = zip(lengths, weights, strict=True)
    return [(duration(steps, model.schema.rate, noun), float(weight)) for steps, weight in pairs]


def learnt(model: Model) -> str:
    """The rule, or the scales."""
    if not isinstance(model.scorer, RuleScorer):
        rows = (
            f"  {name:>14}  {weight:4.0%}  {'#' * round(40 * weight)}"
            for name, weight in scales(model)
        )
        return "\n".join(["Scales and their weights:", *(row.rstrip() for row in rows)])
    if not model.scorer.rule.clauses:
        return "No rule was found: nothing told the classes apart better than chance."
    positive = model.labels.positive
    return f"Rule{'' if positive == 1 else f' (class 1 is {positive})'}:\n{model.scorer.rule}"
