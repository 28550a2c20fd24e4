"""What a fitted default model holds. Every leaf is a float, so all can be differentiated."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np

Array = jax.Array | np.ndarray


class Templates(NamedTuple):
    """Short shapes to look for, in groups that each watch a few channels.

    Attributes:
        channels: `[scales, groups, channels, slots]`, one-hot; zero for an unused slot.
        shapes: `[scales, groups, shapes, width, slots]`, of zero mean and unit length.
    """

    channels: Array
    shapes: Array


class Bank(NamedTuple):
    """All that is fitted to the signals without their labels.

    Attributes:
        centre, spread: `[channels]`, in float64 while they are on the host.
        filters: `[scales, views, width, filters]`. A view is one of `filters.VIEWS` on one channel.
        thresholds: `[scales, views, filters]`.
        templates: None for a model without them.
        noise_floor: Added to the spectrum's power; None for a model without a spectrum.
    """

    centre: Array
    spread: Array
    filters: Array
    thresholds: Array
    templates: Templates | None = None
    noise_floor: Array | None = None


class Head(NamedTuple):
    """A curve for each feature and class, whose sum over the features is the class's logit.

    Attributes:
        centre, spread: `[features]`.
        weights: `[terms, features, classes]`, of `head.terms` of the standardised feature.
        bias: `[classes]`.
    """

    centre: Array
    spread: Array
    weights: Array
    bias: Array


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Stage:
    """The trained network.

    Attributes:
        variables: Those of `network.Network`.
        phi: `[scales]`, AMS's weights of the changes of tempo in `scales`.
        mixing: `[classes, classes]`, from its log-probabilities to its part in the logits.
        window: Its input length.
    """

    variables: dict[str, Any]
    phi: Array
    mixing: Array
    window: int = field(metadata={"static": True})
    scales: tuple[float, ...] = field(metadata={"static": True})


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Params:
    """A pytree of the bank, the head, and how cases longer than the training ones are scored.

    Attributes:
        bank: None where the features come from elsewhere, as the words of symbol sequences do.
        sharpness: How nearly a long case scores as its strongest window; 1 takes their mean odds.
        longest: The longest training case, which is the length of those windows.
        stage: None for a model in closed form alone.
    """

    bank: Bank | None
    head: Head
    sharpness: Array
    longest: int = field(metadata={"static": True})
    stage: Stage | None = None
