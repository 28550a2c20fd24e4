"""Models and numbers in plain words, for the terminal and the page."""

import numpy as np

from amsapr.data.clock import duration
from amsapr.data.labels import Labels, spelling
from amsapr.data.sequences import Sequences
from amsapr.model import Model
from amsapr.rules.scorer import Candidate, RuleScorer

NO_RULE = "No rule was found: nothing told the classes apart better than chance."
UNPROVEN = "These came nearest, and chance alone may explain them:"
GUESS = "The rule is only a guess: there were too few independent cases to tell it from chance."
_SLOWEST_HZ = 0.5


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


def frequency(cycles_a_sample: float, rate: float | None, *, digits: int = 2) -> str:
    if rate and cycles_a_sample * rate >= _SLOWEST_HZ:
        return f"{_rounded(cycles_a_sample * rate, digits)} Hz"
    return f"a period of {_period(cycles_a_sample, rate)}"


def band(low: float, high: float, rate: float | None) -> str:
    """From cycles a sample."""
    if rate and high * rate >= _SLOWEST_HZ:
        return f"{_rounded(low * rate, 2)}–{_rounded(high * rate, 2)} Hz"
    return f"periods of {from_to(_period(high, rate), _period(low, rate))}"


def from_to(first: str, last: str) -> str:
    """Two amounts, with a unit that they share said once."""
    return last if first == last else f"{first.removesuffix(' ' + last.split()[-1])} to {last}"


def times(ratio: float) -> str:
    return f"{_rounded(ratio, 2)} times" if ratio >= 1 else f"{_rounded(100 * ratio, 2)}% of"


def percent(share: float) -> str:
    """Never rounds to none or all."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 1 else f"{share:.0%}"


def class_names(labels: Labels) -> list[str]:
    """Of two classes, labels such as 0 and 1 say less than the words that they stand for."""
    is_word = isinstance(labels.positive, str) and any(map(str.isalpha, labels.positive))
    if len(labels.classes) == 2 and not is_word:
        return ["negative", "positive"]
    return list(map(spelling, labels.classes))


def scale_names(model: Model) -> list[str]:
    """Each scale in the data's own units; none for a rule model."""
    noun = "sample" if model.schema.vocabulary is None else "symbol"
    scales = getattr(model.scorer, "scales", ())
    return [duration(n, model.schema.rate, noun) if n else "the whole case" for n in scales]


def learnt(model: Model) -> str:
    """The rule, or the scales."""
    scorer = model.scorer
    if not isinstance(scorer, RuleScorer):
        shares = getattr(scorer, "scale_contributions", None)
        title = "Scales, and the share of held-out error that each removes:"
        if shares is None:
            shares, title = getattr(scorer, "scale_probabilities", ()), "Scales and their weights:"
        pairs = [pair for pair in zip(scale_names(model), shares, strict=True) if pair[1] >= 0.005]
        rows = (f"  {name:>14}  {share:4.0%}  {'#' * round(40 * share)}" for name, share in pairs)
        return "\n".join([title, *([row.rstrip() for row in rows] or ["  none removes any"])])
    if not scorer.rule.clauses:
        rows = (f"  {candidate(one)}" for one in scorer.unproven)
        return "\n".join([NO_RULE, *[UNPROVEN] * bool(scorer.unproven), *rows])
    positive = model.labels.positive
    title = "Rule" + f" (class 1 is {positive})" * (positive not in (1, None))
    return f"{title}:\n{scorer.scorecard}" + f"\n{GUESS}" * scorer.is_guess


def candidate(one: Candidate) -> str:
    return f"{one.text} ({cases(one.support)}, {percent(one.precision)} of class {one.outcome})"


def _rounded(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):,g}"


def _period(cycles_a_sample: float, rate: float | None) -> str:
    steps = 1 / cycles_a_sample
    return duration(steps, rate) if rate or steps >= 10 else f"{steps:.1f} samples"
