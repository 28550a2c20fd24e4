"""A fitted signal model as a serialized function that needs only JAX to run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np
from jax import export
from numpy.typing import ArrayLike

from amsapr import pyramid
from amsapr.errors import InputError
from amsapr.learners.multiscale import PyramidScorer
from amsapr.learners.paper import PaperScorer
from amsapr.model import Model

if TYPE_CHECKING:
    from amsapr.estimators.multiscale import MultiScaleClassifier

PLATFORMS = ("cpu", "cuda", "tpu")
# A level this many standard deviations from zero leaves float32 about three digits for the signal.
_FURTHEST_LEVEL = 1e4


def serialize(
    model: "MultiScaleClassifier | Model",
    steps: int | None = None,
    *,
    offset: ArrayLike = 0.0,
    platforms: Sequence[str] = PLATFORMS,
) -> bytes:
    """Bytes for `jax.export.deserialize`, with the weights inside.

    The function takes any number of cases, float32 `[cases, steps, channels]`, and returns
    `probabilities`, `[cases, classes]` in the order of `classes_`, and `class_index`, the answer's
    place in that order. With an ordinary class, as two classes always have, it also returns the
    `log_odds` and `probability` of any other, and `is_positive`. It takes no gaps: a case with NaN
    or infinity scores NaN, and its `class_index` is -1.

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
    centre, gain, apply = _forward(fitted, np.asarray(offset))
    if (np.abs(centre - offset) * gain > _FURTHEST_LEVEL).any():
        raise InputError(
            "the signals lie too far from zero for float32: pass "
            f"offset={centre.tolist()}, and subtract it before calling the function"
        )

    def predict(x: jax.Array) -> dict[str, jax.Array]:
        is_whole = jnp.isfinite(x).all(axis=(1, 2))
        return _answers(fitted, jnp.where(is_whole[:, None], jax.lax.map(apply, x), jnp.nan))

    shape = export.symbolic_shape(f"cases, {steps}, {fitted.schema.width}")
    lower = export.export(jax.jit(predict), platforms=platforms)
    return bytes(lower(jax.ShapeDtypeStruct(shape, jnp.float32)).serialize())


def _forward(model: Model, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray, Callable]:
    """The signals' centre and gain, and the function from one case less `offset` to its scores."""
    scorer = model.scorer
    if isinstance(scorer, PyramidScorer) and (bank := scorer.params.bank):
        params = replace(scorer.params, bank=bank._replace(centre=bank.centre - offset))
        return (
            np.asarray(bank.centre),
            1 / np.asarray(bank.spread),
            lambda x: pyramid.apply(params, x[None])[0],
        )
    if isinstance(scorer, PaperScorer) and model.schema.vocabulary is None:
        centre, gain = scorer.encoding.centre, scorer.encoding.gain
        return centre, gain, lambda x: scorer.apply((x - (centre - offset)[None]) * gain[None])
    raise InputError(
        "only a MultiScaleClassifier of numeric signals can be exported as a function; "
        "a rule exports with `to_json` or `to_regex`"
    )


def _answers(model: Model, log_probabilities: jax.Array) -> dict[str, jax.Array]:
    order = np.argsort(model.labels.classes)
    margins = log_probabilities - model.offsets[None]
    is_scored = ~jnp.isnan(margins[:, 0])
    answers = {
        "probabilities": jnp.exp(log_probabilities[:, order]),
        "class_index": jnp.where(is_scored, jnp.argmax(margins[:, order], axis=1), -1),
    }
    if model.labels.has_ordinary:
        log_odds = jax.nn.logsumexp(log_probabilities[:, 1:], axis=1) - log_probabilities[:, 0]
        answers["log_odds"], answers["probability"] = log_odds, jax.nn.sigmoid(log_odds)
        answers["is_positive"] = is_scored & (jnp.argmax(margins, axis=1) > 0)
    return answers
