"""Trained networks as a calibrated scorer."""

import json
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from amsapr import ams, cnn, training
from amsapr.cnn.modules import Module
from amsapr.cnn.series import LARGEST
from amsapr.data.calibration import log_odds_of, log_softmax
from amsapr.data.sequences import Sequences
from amsapr.data.spans import Span
from amsapr.errors import InputError
from amsapr.learners.paper import weights
from amsapr.training import Encoding, Options, scoring


class Line(NamedTuple):
    """The logits are `slope * scores + intercepts`; the intercept of class 0 is zero."""

    slope: float
    intercepts: np.ndarray


@dataclass(frozen=True, eq=False)
class PaperScorer:
    """The mean log-probabilities of one network for each fold of the training data, calibrated."""

    options: Options
    encoding: Encoding
    states: tuple[cnn.State, ...]
    calibration: Line

    @property
    def scales(self) -> np.ndarray:
        return np.array(self.options.scales)

    @property
    def scale_probabilities(self) -> np.ndarray:
        each = [ams.probabilities(state.phi, self.options.temperature) for state in self.states]
        return np.array(each, np.float64).mean(axis=0)

    def log_probabilities(self, data: Sequences) -> np.ndarray:
        scores = training.log_probabilities(self.options, self.encoding, self.states, data)
        line = self.calibration
        return log_softmax(line.slope * scores.mean(axis=0) + line.intercepts)

    def log_odds(self, data: Sequences) -> np.ndarray:
        return log_odds_of(self.log_probabilities(data))

    def apply(self, x: jax.Array) -> jax.Array:
        """`log_probabilities` of one case as a pure function.

        `x` is `[steps, channels]`, standardised by `encoding` and without gaps.
        """
        config, line = self.options.config, self.calibration
        series = cnn.stack(config, jnp.clip(x, -LARGEST, LARGEST)[None])
        states = jax.tree.map(lambda *leaves: np.stack(leaves), *self.states)
        scores = jax.lax.map(lambda state: cnn.apply(config, state, series)[0], states)
        return jax.nn.log_softmax(line.slope * scores.mean(axis=0) + line.intercepts)

    def evidence(self, data: Sequences, target: int = 1) -> list[list[Span]]:
        return scoring.evidence(self.options, self.encoding, self.states, data, target)

    def used_channels(self, channels: tuple[str, ...] | None) -> set[int]:
        return set(range(self.encoding.channels))

    def dump(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        options, encoding, (slope, intercepts) = self.options, self.encoding, self.calibration
        names = [field.name for field in fields(options) if field.name != "network"]
        settings: dict[str, Any] = {
            "options": {name: getattr(options, name) for name in names},
            "symbols": encoding.symbols,
            "calibration": {"slope": slope, "intercept": intercepts[1:]},
        }
        arrays = {"centre": encoding.centre, "gain": encoding.gain, **weights.dump(self.states)}
        if options.network is not None:
            settings["network"] = options.config.network.name
            arrays |= weights.probe(options.config, encoding.channels, self.states[0])
        return json.loads(json.dumps(settings, default=lambda value: value.tolist())), arrays

    @classmethod
    def restore(
        cls, settings: dict[str, Any], arrays: dict[str, np.ndarray], network: Module | None = None
    ) -> Self:
        """A model that was trained with the caller's own `network` needs it again."""
        if "network" in settings and network is None:
            raise InputError(
                f"this model was trained with a Flax module of its own, {settings['network']!r}, "
                "and a model file holds no code: open it with `load(path, network=module)`"
            )
        if "network" not in settings and network is not None:
            raise InputError("this model has the paper's network, so it takes no `network`")
        options, symbols = Options(network=network, **settings["options"]), settings["symbols"]
        symbols = None if symbols is None else tuple(symbols)
        encoding = Encoding(arrays["centre"], arrays["gain"], symbols)
        states = weights.restore(options.config, encoding.channels, arrays)
        if network is not None:
            weights.check_probe(options.config, encoding.channels, states[0], arrays)
        line = settings["calibration"]
        return cls(options, encoding, states, Line(line["slope"], np.r_[0, line["intercept"]]))
