"""From tested signs to causes: signs that the same cases show are one cause."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.stats import rankdata

from amsapr.report.charts import Chart
from amsapr.report.findings.contrast import Contrast, Measure, Sign
from amsapr.report.findings.pictures import distribution
from amsapr.wording import percent

MOST_CAUSES = 4
_MOST_SIGNS = 4
_MOST_OF_A_CLASS = 0.65
_WORTH_ADDING = 0.2  # separation
_ALIKE = 0.6  # the rank correlation from which two properties say one thing


@dataclass(frozen=True)
class Finding:
    """A property that was chosen on half of the independent units and held on the other half.

    Attributes:
        text: What the cases that have it are like, beside the others.
        test: When a case counts as having it.
        shares: How many of the held-out cases of the class have it, and of the others.
        cases: The numbers of those held-out cases.
        p_value: Of a permutation test among the held-out units.
    """

    text: str
    test: str
    shares: tuple[float, float]
    cases: tuple[int, int]
    p_value: float

    @classmethod
    def of(cls, sign: Sign) -> "Finding":
        measure, (ours, theirs) = sign.measure, sign.contrast.testing
        limit = f"{sign.either('over', 'under')} {measure.spelt(sign.threshold)}"
        return cls(
            measure.words(sign),
            limit if measure.name(sign.column) else "",
            (float(sign.shows[ours].mean()), float(sign.shows[theirs].mean())),
            (int(ours.sum()), int(theirs.sum())),
            sign.contrast.p_value(sign.shows),
        )

    @property
    def sentence(self) -> str:
        text = self.text if self.shares[0] >= _MOST_OF_A_CLASS else f"in some cases, {self.text}"
        return f"{text[0].upper()}{text[1:]}."

    def record(self, names: Sequence[str]) -> str:
        ours, theirs = map(percent, self.shares)
        others = "others" if names[1] == "other" else f"{names[1]} ones"
        shares = f"{ours} of the {names[0]} cases and {theirs} of the {others}"
        return f"It holds in {shares}" + (f" (counting {self.test})." if self.test else ".")


@dataclass(frozen=True, eq=False)
class Cause:
    """Findings that hold in the same cases, the clearest first.

    A motif also has its `consensus`, and `[width, letters]` `counts` over an `alphabet`.
    """

    findings: list[Finding]
    charts: list[Chart]
    channels: list[int] = field(default_factory=list)
    consensus: str = ""
    alphabet: str = ""
    counts: np.ndarray | None = None

    @classmethod
    def of(cls, signs: Sequence[Sign]) -> "Cause":
        pictures = (sign.measure.picture(sign) for sign in signs)
        charts = list({chart.title: chart for chart in pictures if chart}.values())[:2]
        if len(charts) < 2 and signs[0].measure.name(signs[0].column):
            charts.append(distribution(signs[0]))
        channels = dict.fromkeys(sign.measure.channel for sign in signs)
        return cls(list(map(Finding.of, signs)), charts, [c for c in channels if c is not None])


def find_causes(contrast: Contrast, measures: Sequence[Measure]) -> list[Cause]:
    """Each cause is sought among the cases that no earlier one explains.

    The search ends at the first that fails its test, so noise has only one chance to pass.
    """
    causes: list[list[Sign]] = []
    explained = np.zeros(len(contrast.ours), bool)
    while len(causes) < MOST_CAUSES:
        rest = contrast.among(~explained, ~explained)
        new = (sign for sign in _ranked(rest, measures) if _is_apart(sign, contrast, causes))
        lead = next(new, None)
        if lead is None or not rest.confirms(lead, is_further=bool(causes)):
            break
        lead = replace(lead, contrast=contrast)
        causes.append(_with_companions(lead, measures, causes))
        explained |= lead.shows
    return list(map(Cause.of, causes))


def _ranked(contrast: Contrast, measures: Sequence[Measure]) -> list[Sign]:
    rivals = Counter(one.kind for one in measures)
    signs = [sign for one in measures for sign in contrast.signs(one, rivals[one.kind])]
    best = max((sign.separation for sign in signs), default=0)
    # A preference settles near ties; it does not lift a weak sign over a clear one.
    return sorted(signs, key=lambda sign: (sign.separation < 0.6 * best, -sign.merit))


def _is_apart(sign: Sign, contrast: Contrast, causes: list[list[Sign]]) -> bool:
    """A sign that an earlier cause's cases show too is only a milder form of that cause."""
    if not causes:
        return True
    ours, own = contrast.choosing[0], sign.shows[sign.contrast.choosing[0]].mean()
    if any(_is_same(sign, other) for signs in causes for other in signs):
        return False
    return all(sign.shows[ours & signs[0].shows].mean() < own / 2 for signs in causes)


def _with_companions(
    lead: Sign, measures: Sequence[Measure], earlier: list[list[Sign]]
) -> list[Sign]:
    """What else the cases with the `lead` sign have in common."""
    signs, contrast = [lead], lead.contrast
    if lead.measure.family == "length":  # longer cases have more of everything
        return signs
    within = contrast.among(lead.shows)
    for sign in _ranked(within, measures):
        is_clear = sign.merit >= lead.merit / 2 and sign.separation >= _WORTH_ADDING
        is_new = _is_apart(sign, contrast, earlier) and not any(_repeats(sign, s) for s in signs)
        if not (is_clear and is_new):
            continue
        if len(signs) == _MOST_SIGNS or not within.confirms(sign):
            break
        signs.append(replace(sign, contrast=contrast))
    return signs


def _is_same(sign: Sign, other: Sign) -> bool:
    is_near = abs(sign.column - other.column) <= 1
    return sign.measure is other.measure and sign.direction == other.direction and is_near


def _repeats(sign: Sign, other: Sign) -> bool:
    a, b = sign.measure, other.measure
    if a.family == b.family and (a.channel == b.channel or a.family.startswith("beat")):
        return True
    if b.family.startswith("beat") and not a.family.startswith("beat"):
        return True
    # Within a side, since any two signs of a class go together across the sides.
    ranks = [
        [rankdata(np.nan_to_num(s.values[side])) / (side.sum() + 1) - 0.5 for s in (sign, other)]
        for side in sign.contrast.choosing
    ]
    first, second = np.hstack(ranks)
    return bool(abs(first @ second) > _ALIKE * np.linalg.norm(first) * np.linalg.norm(second))
