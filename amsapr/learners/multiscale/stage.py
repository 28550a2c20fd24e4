"""Trains the default model's network by the paper's method, on signals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from amsapr import cnn, pyramid, training
from amsapr.data.labels import Examples
from amsapr.data.sequences import Sequences
from amsapr.progress import Progress
from amsapr.pyramid.network import Network, place

OPTIONS = training.Options(
    scales=(0.8, 0.9, 1.0, 1.12, 1.25),
    shrink="linear",
    penalty="contrast",
    strength=0.0,
    steps=3000,
    learning_rate=5e-3,
    anneal=True,
    scales_on_validation=True,
    scale_learning_rate=0.0,  # learnt, P did no better on new people than even odds
    update_every=50,
    check_every=750,
    patience=None,
    pool_mb=256,
)
_FEW, _STRENGTH = 200, 10.0
_CONTRAST_WEIGHT = 0.02  # so that one `strength` suits the closed form and the network
_LONGEST_WINDOW, _MOST_VALUES = 3200, 1 << 15


@dataclass(frozen=True, eq=False)
class PlacedEncoding(training.Encoding):
    """The standardised signals, and then each step's place."""

    @property
    def channels(self) -> int:
        return len(self.centre) + 1

    def encoder(self, data: Sequences) -> Callable[[np.ndarray], np.ndarray]:
        plain = super().encoder(data)

        def encode(rows: np.ndarray) -> np.ndarray:
            values = plain(rows)
            places = place(np.arange(len(values)), len(values))  # type: ignore[arg-type]
            return np.column_stack([values, places]).astype(np.float32)

        return encode


def options_for(
    examples: Examples, adaptive: bool | str, strength: float | None
) -> training.Options:
    """From the classifier's parameters. APR is on by default only where it has been seen to pay."""
    options, has_few = OPTIONS, has_few_positives(examples)
    if has_few:
        steps = OPTIONS.steps // 4  # more would only learn the positives by heart
        options = replace(options, steps=steps, check_every=OPTIONS.check_every // 3)
    strength = _STRENGTH * has_few if strength is None else strength
    options = replace(options, strength=_CONTRAST_WEIGHT * strength)
    if adaptive == "tempo":
        options = replace(options, scale_learning_rate=1.0)
    elif not adaptive:
        options = replace(options, scales=(1.0,))
    return sized_for(options, examples)


def has_few_positives(examples: Examples) -> bool:
    """One class with a cause, of few cases, stands against a far larger rest."""
    rest, *others = np.bincount(examples.y)
    return examples.labels.has_ordinary and len(others) == 1 and others[0] <= min(_FEW, rest / 4)


def sized_for(options: training.Options, examples: Examples) -> training.Options:
    """The window is such that the largest crop is a whole case of the usual length."""
    data, labels = examples.data, examples.labels
    longest = min(_LONGEST_WINDOW, _MOST_VALUES // data.values.shape[1])
    window = max(1, min(int(np.median(data.lengths) / max(options.scales)), longest))
    classes = len(labels.classes)
    kinds = {"classes": classes, "has_ordinary": labels.has_ordinary, "network": Network(classes)}
    return replace(options, window=window, **kinds).sized_for(data)  # type: ignore[arg-type]


def train(
    options: training.Options,
    bank: pyramid.Bank,
    inside: Examples,
    held: Examples,
    seed: int,
    *,
    loss_to_beat: float = np.inf,
    checkpoint: str | Path | None = None,
) -> tuple[cnn.State, np.ndarray] | None:
    """The network, and its log-probabilities of the `held` cases, on which φ is learnt."""
    encoding = PlacedEncoding(np.asarray(bank.centre), 1 / np.asarray(bank.spread))
    state = run(
        options, encoding, inside, held, seed, loss_to_beat=loss_to_beat, checkpoint=checkpoint
    )
    return state and (state, training.log_probabilities(options, encoding, [state], held.data)[0])


def run(
    options: training.Options,
    encoding: training.Encoding,
    inside: Examples,
    held: Examples | None,
    seed: int,
    *,
    loss_to_beat: float,
    checkpoint: str | Path | None,
) -> cnn.State | None:
    """A network of either kind; None if at its first check the held-out loss is not yet beaten."""
    with Progress("training steps", options.steps) as progress:

        def is_hopeless(check: training.Check) -> bool:
            progress.reach(int(check.step))
            return check.step <= options.check_every and check.validation_loss > loss_to_beat

        state, history = training.train(
            options,
            encoding,
            training.Labelled(inside.data, inside.y, inside.weights),
            seed=seed,
            validation=training.Labelled(held.data, held.y, held.weights) if held else None,
            checkpoint=checkpoint,
            should_stop=is_hopeless,
        )
    return None if history[-1].step < options.steps else state
