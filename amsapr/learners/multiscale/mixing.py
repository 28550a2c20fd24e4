"""Adds the trained stage to the closed form, as far as held-out groups show that it helps."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from amsapr.data import splits
from amsapr.data.calibration import Calibrator, balanced_size, fit_calibrator, log_odds_of
from amsapr.data.labels import Examples
from amsapr.data.sampling import thinned
from amsapr.data.scorer import Learnt
from amsapr.errors import InputError
from amsapr.learners.multiscale import choices
from amsapr.learners.multiscale.features import trimmed
from amsapr.learners.multiscale.scorer import PyramidScorer
from amsapr.learners.multiscale.symbols.motifs import Alphabet
from amsapr.pyramid.batch import MOST_ROWS
from amsapr.pyramid.params import Stage

_FEWEST_CASES, _FEWEST_STEPS = 2000, 64
_FEWEST_SEQUENCES, _FEWEST_LETTERS = 250, 32
_FOLDS, _MOST_HELD_OUT = 5, 1500
_SOLVED = 0.1  # nats; a closed form this good leaves the network little to add
_SHARES = np.linspace(0, 0.7, 8)

# Adds a network to a scorer, given the `[classes, classes]` map from its scores to the logits.
Join = Callable[[PyramidScorer, np.ndarray], PyramidScorer]


class Trial(NamedTuple):
    """How a network is tried: trained on the `examples` that are `inside`, judged on the `held`."""

    examples: Examples
    inside: Examples
    held: Examples
    seed: int
    adaptive: bool | str
    strength: float | None
    loss_to_beat: float
    checkpoint: str | Path | None


def is_worth_training(examples: Examples) -> bool:
    """There are thousands of signals, or hundreds of DNA sequences; proteins have gained nothing.

    The classes are taken as even, and overlaps are counted once.
    """
    data, cases, steps = examples.data, _FEWEST_CASES, _FEWEST_STEPS
    if data.is_symbolic:
        cases, steps = _FEWEST_SEQUENCES, _FEWEST_LETTERS
    if np.median(data.lengths) < steps or (data.is_symbolic and Alphabet.of(data).kind != "dna"):
        return False
    order = np.argsort(data.starts)
    fresh = np.minimum(np.diff(data.starts[order]), data.lengths[order][:-1]).sum()
    return balanced_size(np.bincount(examples.y)) * fresh / data.lengths.sum() >= cases


def with_stage(
    learnt: Learnt,
    examples: Examples,
    seed: int,
    closed_form: Callable[[Examples, int], Learnt],
    *,
    is_forced: bool,
    adaptive: bool | str,
    strength: float | None,
    checkpoint: str | Path | None,
) -> Learnt:
    """`learnt` with a network, or as it is if that does not help. If forced, none is given up."""
    if learnt.loss < _SOLVED and not is_forced:
        return learnt
    examples = replace(examples, data=trimmed(examples.data))
    if (sides := _split(examples, seed)) is None:
        if is_forced:
            raise InputError("`train` needs independent cases of every class to hold out")
        return learnt
    inside, held = examples[sides[0]], examples[sides[1]]
    rival = closed_form(
        inside[thinned(inside.y, MOST_ROWS, units=inside.data.units, seed=seed)], seed
    )
    closed = rival.scorer.log_probabilities(held.data) - rival.offsets
    closed = _even_line(closed, held)(closed)
    closed_loss = choices.even_losses(closed, held).sum()

    scorer = learnt.scorer
    assert isinstance(scorer, PyramidScorer)
    # A network that is not yet halfway from chance to the closed form seldom gets there.
    hurdle = np.inf if is_forced else (closed_loss + np.log(len(examples.shares))) / 2
    trial = Trial(examples, inside, held, seed, adaptive, strength, hurdle, checkpoint)
    if (trained := (_motifs if scorer.words else _network)(scorer, trial)) is None:
        return learnt
    scores, join = trained
    line = _even_line(scores, held)
    network = line.slope * scores + line.intercepts
    share = best_share(closed, network, held)
    if not share:
        return learnt

    has_ordinary, head = examples.labels.has_ordinary, scorer.params.head
    bias = (1 - share) * head.bias + share * (line.intercepts + learnt.offsets)
    head = head._replace(
        weights=np.float32(1 - share) * head.weights, bias=choices.relative(bias, has_ordinary)
    )
    scorer = replace(scorer, params=replace(scorer.params, head=head), network_share=share)
    scorer = join(
        scorer, choices.relative(share * line.slope * np.eye(scores.shape[1]), has_ordinary)
    )
    log_odds = np.full(len(examples.y), np.nan)
    log_odds[sides[1]] = log_odds_of((1 - share) * closed + share * network + learnt.offsets)
    return Learnt(scorer, learnt.offsets, log_odds)


def _network(scorer: PyramidScorer, trial: Trial) -> tuple[np.ndarray, Join] | None:
    """For signals: the held-out scores, and how to add the network. None if it was given up."""
    from amsapr.learners.multiscale import stage  # Flax is slow to import

    assert scorer.params.bank
    options = stage.options_for(trial.examples, trial.adaptive, trial.strength)
    train = partial(stage.train, loss_to_beat=trial.loss_to_beat, checkpoint=trial.checkpoint)
    trained = train(options, scorer.params.bank, trial.inside, trial.held, trial.seed)
    if trained is None:
        return None
    state, scores = trained

    def join(scorer: PyramidScorer, mixing: np.ndarray) -> PyramidScorer:
        network = Stage(state.params, state.phi, mixing, options.config.window, options.scales)
        return replace(scorer, params=replace(scorer.params, stage=network))

    return scores, join


def _motifs(scorer: PyramidScorer, trial: Trial) -> tuple[np.ndarray, Join] | None:
    """Likewise for symbols. Motifs train quickly, so a second set learns from all the cases."""
    from amsapr.learners.multiscale.symbols import stage

    train = partial(stage.train, Alphabet.of(trial.examples.data), strength=trial.strength or 0.0)
    first = train(
        trial.inside,
        trial.held,
        trial.seed,
        loss_to_beat=trial.loss_to_beat,
        checkpoint=trial.checkpoint,
    )
    if first is None:
        return None

    def join(scorer: PyramidScorer, mixing: np.ndarray) -> PyramidScorer:
        folder = trial.checkpoint and Path(trial.checkpoint, "all-cases")
        second = train(trial.examples, None, trial.seed + 1, checkpoint=folder)
        assert second
        return replace(scorer, motifs=first.averaged_with(second).mixed(mixing))

    return first.logits(trial.held.data), join


def best_share(closed: np.ndarray, network: np.ndarray, held: Examples) -> float:
    """The network's part in the mix of lowest held-out loss, less as the gain is in doubt.

    It is taken in full once the gain reaches its standard error over independent units.
    """
    losses = [
        choices.even_losses((1 - share) * closed + share * network, held) for share in _SHARES
    ]
    best = int(np.argmin(np.sum(losses, axis=1)))
    gains, weights = losses[0] - losses[best], choices.even_weights(held)
    units = np.arange(len(gains)) if held.data.units is None else held.data.units
    error = np.linalg.norm(np.bincount(units, gains - weights * gains.sum()))
    return round(float(_SHARES[best] * min(1, gains.sum() / (error + 1e-12))), 1)


def _split(examples: Examples, seed: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Cases to train on and a sample to hold out, both with every class; None if there are none."""
    y, units = examples.y, examples.data.units
    for inside, held in splits.folds(examples.data, y, _FOLDS, seed=seed):
        if all(len(np.unique(y[side])) == len(examples.shares) for side in (inside, held)):
            own = None if units is None else units[held]
            return inside, held[thinned(y[held], _MOST_HELD_OUT, units=own, seed=seed)]
    return None


def _even_line(scores: np.ndarray, held: Examples) -> Calibrator:
    even = np.full(scores.shape[1], 1 / scores.shape[1])
    return fit_calibrator(scores, held.y, even, weights=held.weights)
