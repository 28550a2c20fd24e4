"""`amsapr check`: the same work on the CPU and on JAX's default device, each in its own process."""

import multiprocessing
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from amsapr.cli.console import say
from amsapr.data.synthetic import tone_bursts
from amsapr.progress import Progress

MODELS: dict[str, dict[str, Any]] = {
    "closed form": {"train": False},
    "paper's network": {"network": "paper", "paper_options": {"steps": 300}},
}
_CASES, _LENGTH = 600, 250
_SAME_PROBABILITY = 0.01  # counts of threshold crossings round differently from device to device
_SAME_AUROC = 0.1  # training amplifies rounding, as another seed would


class Trial(NamedTuple):
    """One model on one device.

    Attributes:
        probabilities: Its own, for the test cases.
        again: Those of a second fit with the same seed.
        of_reference: Those that the CPU's model gives on this device.
        seconds: Of the first fit, the second, and a prediction once compiled.
    """

    model: Any
    probabilities: np.ndarray
    again: np.ndarray
    of_reference: np.ndarray
    auroc: float
    seconds: tuple[float, float, float]


def check(_: Namespace) -> None:
    with Progress("checking"):
        _, reference = _in_new_process(measure, "cpu", {})
        models = {name: trial.model for name, trial in reference.items()}
        device, trials = _in_new_process(measure, None, models)
    say(f"JAX's default device: {device}\n")
    say(f"{'Seconds':<34}{'first fit':>10}{'fit':>10}{'predict':>10}")
    for where, results in (("the CPU", reference), ("the default", trials)):
        for name, trial in results.items():
            say(f"{f'{name} on {where}':<34}" + "".join(f"{x:>10.2f}" for x in trial.seconds))
    found = [
        f"{name}: {fault}" for name in trials for fault in faults(trials[name], reference[name])
    ]
    say(
        "\n"
        + "\n".join(found or ["Predictions and fits agree with the CPU's, and repeat exactly."])
    )
    if device.startswith("cpu"):
        say("No accelerator was found, so the CPU was compared with itself.")
    if found:
        sys.exit(1)


def faults(trial: Trial, reference: Trial) -> list[str]:
    """How a device's trial falls short of the CPU's. NaN fails every comparison."""
    found, gap = [], np.abs(trial.of_reference - reference.probabilities).max()
    if not gap <= _SAME_PROBABILITY:
        found.append(f"the CPU's model gives probabilities that differ by up to {gap:.3f}")
    if not trial.auroc >= reference.auroc - _SAME_AUROC:
        found.append(f"a fit reaches AUROC {trial.auroc:.3f}, and on the CPU {reference.auroc:.3f}")
    if not np.array_equal(trial.probabilities, trial.again):
        found.append("two fits with one seed differ")
    return found


def measure(platform: str | None, references: dict[str, Any]) -> tuple[str, dict[str, Trial]]:
    """The devices' name, and a trial of each of `MODELS`."""
    import jax

    if platform:
        jax.config.update("jax_platforms", platform)
    devices = jax.local_devices()
    trials = {name: _trial(options, references.get(name)) for name, options in MODELS.items()}
    return f"{devices[0].platform}, {len(devices)} of kind {devices[0].device_kind}", trials


def _trial(options: dict[str, Any], reference: Any) -> Trial:
    from sklearn.metrics import roc_auc_score

    from amsapr import MultiScaleClassifier

    train, test = (tone_bursts(_CASES, _LENGTH, seed=seed) for seed in (0, 1))
    first, second = (MultiScaleClassifier(random_state=0, **options) for _ in range(2))
    _, cold = _timed(first.fit, train.data)
    _, warm = _timed(second.fit, train.data)
    probabilities = first.predict_proba(test.data)
    again, predicting = _timed(second.predict_proba, test.data)
    of_reference = (reference or first).predict_proba(test.data)
    auroc = roc_auc_score(test.data.labels, np.nan_to_num(probabilities[:, 1]))
    return Trial(first, probabilities, again, of_reference, auroc, (cold, warm, predicting))


def _timed(work: Callable[[Any], Any], data: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(data), time.perf_counter() - start


def _in_new_process(work: Callable, *arguments: Any) -> Any:
    """JAX settles on its platform once in a process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()
