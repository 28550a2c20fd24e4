"""Plain sentences on what should limit trust in held-out figures."""

import numpy as np

from amsapr.evaluation.intervals import FEWEST_UNITS
from amsapr.evaluation.metrics import Row

_FEW_UNITS = 10
_MOST_NAMED = 5
_NEGLIGIBLE_AUROC = 0.005


def doubts(own: Row, names: list[str], units: np.ndarray, inflation: float) -> list[str]:
    """`names` and `units` go by class."""
    is_clear = own["auroc"].estimate(inflation).low > 0.5
    found = [] if is_clear else ["The model is not clearly better than chance."]
    scarce = [k for k in np.argsort(units, kind="stable") if units[k] < _FEW_UNITS]
    for k in scarce[:_MOST_NAMED]:
        result = "the figures are rough"
        if units[k] < FEWEST_UNITS:
            result = f"a figure needs {FEWEST_UNITS}, so they are left out of the means"
        found.append(f"The {names[k]} cases count as only {units[k]} independent: {result}.")
    if len(scarce) > _MOST_NAMED:
        found.append(f"Classes with under {_FEW_UNITS} independent cases: {len(scarce):,} in all.")
    return found


def shortcuts(own: Row, baselines: dict[str, Row], inflation: float) -> list[str]:
    """A sentence for each baseline that beats chance and that the model does not clearly beat."""
    found, ours = [], own["auroc"]
    for name, row in baselines.items():
        theirs = row["auroc"]
        lead = ours.value - theirs.value
        is_beaten = lead >= _NEGLIGIBLE_AUROC and ours.clearly_exceeds(theirs, inflation)
        if theirs.estimate(inflation).low > 0.5 and not is_beaten:
            verb = "do" if name.endswith("s") else "does"
            degree = "or better" if lead <= 0 else "within the margin of error"
            found.append(
                f"{name.capitalize()} {verb} as well as the model, {degree}: "
                f"AUROC {theirs.value:.3f} against {ours.value:.3f}."
            )
    return found
