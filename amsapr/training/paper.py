"""The paper's network as a fitted, calibrated scorer."""

import json
from dataclasses import asdict, dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import jax
import numpy as np
from flax import traverse_util
from tqdm import tqdm

from amsapr import ams, cnn
from amsapr.data.calibration import Calibration, calibrate, two_classes
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.data.validation import validation_folds
from amsapr.training import scoring
from amsapr.training.encoding import Encoding
from amsapr.training.loop import train
from amsapr.training.options import Options

FOLDS = 3


@dataclass(frozen=True, eq=False)
class PaperScorer:
    """The mean log-odds of one network for each fold of the training data, calibrated."""

    options: Options
    encoding: Encoding
    states: tuple[cnn.State, ...]
    calibration: Calibration

    @property
    def scales(self) -> np.ndarray:
        return np.array(self.options.scales)

    @property
    def scale_probabilities(self) -> np.ndarray:
        each = [ams.probabilities(state.phi, self.options.temperature) for state in self.states]
        return np.array(each, np.float64).mean(axis=0)

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        return two_classes(self.log_odds(data))

    def log_odds(self, data: Sequences) -> np.ndarray:
        scores = scoring.score(self.options, self.encoding, self.states, data)
        return self.calibration(scores.mean(axis=0))

    def evidence(self, data: Sequences, target: int = 1) -> list[list[Span]]:
        return scoring.evidence(self.options, self.encoding, self.states, data)

    def dump(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        settings = {
            "options": asdict(self.options),
            "symbols": self.encoding.symbols,
            "calibration": asdict(self.calibration),
        }
        learnt = [{"phi": state.phi, **state.params} for state in self.states]
        stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *learnt)
        tree = {"centre": self.encoding.centre, "gain": self.encoding.gain, **stacked}
        plain = json.loads(json.dumps(settings, default=lambda number: number.item()))
        return plain, traverse_util.flatten_dict(tree, sep=".")

    @classmethod
    def restore(cls, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        tree, symbols = traverse_util.unflatten_dict(arrays, sep="."), settings["symbols"]
        states = (
            cnn.State({"params": jax.tree.map(itemgetter(i), tree["params"])}, (), phi, ())
            for i, phi in enumerate(tree["phi"])
        )
        return cls(
            Options(**settings["options"]),
            Encoding(tree["centre"], tree["gain"], None if symbols is None else tuple(symbols)),
            tuple(states),
            Calibration(**settings["calibration"]),
        )


def fit(
    data: Sequences,
    is_positive: np.ndarray,
    seed: int,
    options: Options = Options(),  # noqa: B008, as it is frozen
    *,
    checkpoint: str | Path | None = None,
) -> tuple[PaperScorer, float]:
    """The scorer and its threshold. Each fold's held-out cases stop and calibrate its network."""
    options, encoding = options.sized_for(data), Encoding.of(data)
    pairs = validation_folds(data, is_positive, FOLDS, seed=seed)
    states, scores = [], []
    with tqdm(total=len(pairs) * options.steps, unit="step", delay=3, disable=None) as bar:
        for fold, (inside, held) in enumerate(pairs):
            run = train(
                options,
                encoding,
                (data[inside], is_positive[inside]),
                seed=(seed + fold) % 2**31,
                validation=(data[held], is_positive[held]),
                checkpoint=None if checkpoint is None else Path(checkpoint, f"fold{fold}"),
                on_check=lambda check, done=bar.n: bar.update(done + check.step - bar.n),  # type: ignore[misc]
            )
            bar.update((fold + 1) * options.steps - bar.n)
            states.append(scoring.for_prediction(run.state))
            scores.append(scoring.score(options, encoding, [run.state], data[held])[0])
    truth = np.concatenate([is_positive[held] for _, held in pairs])
    calibration = calibrate(np.concatenate(scores), truth)
    return PaperScorer(options, encoding, tuple(states), calibration), calibration.threshold
