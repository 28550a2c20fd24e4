"""A fitted signal model as a serialized function that needs only JAX to run."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import export
from numpy.typing import ArrayLike

from amsapr import cnn
from amsapr.errors import InputError
from amsapr.model import Model
from amsapr.pyramid import PyramidScorer, head, levels
from amsapr.pyramid.signals import SignalBank
from amsapr.training import PaperScorer, encoding

if TYPE_CHECKING:
    from amsapr.estimators.multiscale import MultiScaleClassifier

PLATFORMS = ("cpu", "cuda", "tpu")
# A level this many standard deviations from zero leaves float32 about three digits for the signal.
_FURTHEST_LEVEL = 1e4


class _Traced(NamedTuple):
    """`log_odds` maps one case, `[steps, channels]` of `(x - centre) * gain`, to a scalar."""

    centre: np.ndarray
    gain: np.ndarray
    log_odds: Callable[[jax.Array], jax.Array]


def serialize(
    model: "MultiScaleClassifier | Model",
    steps: int | None = None,
    *,
    offset: ArrayLike = 0.0,
    platforms: Sequence[str] = PLATFORMS,
) -> bytes:
    """Bytes for `jax.export.deserialize`, with the weights inside.

    The function takes any number of cases, float32 `[cases, steps, channels]`, and returns
    `log_odds`, `probability` and `is_positive`, each `[cases]`. It takes no gaps: a case with NaN
    or infinity scores NaN.

    Args:
        steps: The length of a case; by default the training data's median.
        offset: The function will be given `x - offset`: one number, or one for each channel.
    """
    fitted = getattr(model, "model_", model)
    if not isinstance(fitted, Model):
        raise InputError("the model is not fitted yet; call fit before exporting")
    steps = fitted.schema.length if steps is None else steps
    if not isinstance(steps, Integral) or steps < 1:
        raise InputError(f"`steps` must be a whole number from 1, got {steps!r}")
    traced = _traced(fitted, int(steps))
    centre = traced.centre - offset
    if (np.abs(centre) * traced.gain > _FURTHEST_LEVEL).any():
        raise InputError(
            "the signals lie too far from zero for float32: pass "
            f"offset={traced.centre.tolist()}, and subtract it before calling the function"
        )

    def predict(x: jax.Array) -> dict[str, jax.Array]:
        standard = (x - centre[None, None]) * traced.gain[None, None]
        log_odds = jax.lax.map(traced.log_odds, standard)
        log_odds = jnp.where(jnp.isfinite(x).all(axis=(1, 2)), log_odds, jnp.nan)
        return {
            "log_odds": log_odds,
            "probability": jax.nn.sigmoid(log_odds),
            "is_positive": log_odds > fitted.threshold,
        }

    shape = export.symbolic_shape(f"cases, {steps}, {fitted.schema.width}")
    with jax.default_matmul_precision("highest"):
        lower = export.export(jax.jit(predict), platforms=platforms)
        return bytes(lower(jax.ShapeDtypeStruct(shape, jnp.float32)).serialize())


def _traced(model: Model, steps: int) -> _Traced:
    scorer = model.scorer
    if isinstance(scorer, PyramidScorer) and isinstance(scorer.bank, SignalBank):
        return _pyramid(scorer, scorer.bank, steps)
    if isinstance(scorer, PaperScorer) and model.schema.vocabulary is None:
        return _paper(scorer)
    raise InputError(
        "only a MultiScaleClassifier of numeric signals can be exported as a function; "
        "a rule exports with `to_json` or `to_regex`"
    )


def _paper(scorer: PaperScorer) -> _Traced:
    config, line = scorer.options.config, scorer.calibration
    states = jax.tree.map(lambda *leaves: np.stack(leaves), *scorer.states)

    def log_odds(x: jax.Array) -> jax.Array:
        series = cnn.stack(config, jnp.clip(x, -encoding.LARGEST, encoding.LARGEST)[None])
        scores = jax.lax.map(lambda state: cnn.log_odds(config, state, series), states)
        return line.slope * scores.mean() + line.intercept

    return _Traced(scorer.encoding.centre, scorer.encoding.gain, log_odds)


def _pyramid(scorer: PyramidScorer, bank: SignalBank, steps: int) -> _Traced:
    _, starts, lengths = scorer.cover(np.array([steps]))
    length, line = lengths[:1], scorer.calibration
    time = np.arange(levels.padded_length(length)[0])

    def window_score(values: jax.Array) -> jax.Array:
        values = jnp.clip(values.T[None], -levels.LARGEST, levels.LARGEST)
        real = jnp.broadcast_to(jnp.float32(time < length), values.shape)
        features = bank.of_standardised(levels.Level(values, real), length)
        return head.scores(scorer.head, jnp.concatenate(features, axis=1))[0]

    def log_odds(x: jax.Array) -> jax.Array:
        scores = jax.lax.map(window_score, x[starts[:, None] + np.minimum(time, length - 1)])
        return jax.nn.logsumexp(line.slope * scores + line.intercept) - np.log(len(starts))

    return _Traced(bank.centre, 1 / bank.spread, log_odds)
