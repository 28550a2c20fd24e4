"""What is fixed when the learner compiles."""

import math
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal

import numpy as np
import optax

from amsapr.cnn.adapter import Adapter
from amsapr.cnn.modules import Module, adapted
from amsapr.cnn.network import Network
from amsapr.errors import InputError

_ADAM, _DESCENT = optax.adam(1e-3), optax.sgd(1.0)


@dataclass(frozen=True, kw_only=True)
class Method:
    """The settings that `Config` and `training.Options` share.

    Attributes:
        window: The network's input length, the paper's `l`.
        scales: A crop at scale `s` shrinks `window * s` samples to `window`.
        shrink: By taking the first of every `s` samples, or their mean; or by interpolating,
            "linear", which alone takes scales that are not whole numbers.
        temperature: η.
        penalty: APR's term: the paper's Gram "variance", or `apr.contrast`.
        batch_size: Crops in a batch over all devices, as many from every class; even.
        update_every: `k`, the steps between updates of φ.
        classes: How many there are.
        has_ordinary: Class 0 has no common cause, so APR leaves it alone.
        network: A Flax module, linen or NNX, in place of the paper's. It maps `[batch, window,
            channels]` to logits and the `[batch, time, n]` activations that APR regularizes. The
            logits are `[batch, classes]`, or with two classes the positive one's, `[batch]`.
    """

    window: int | None = None
    scales: tuple[float, ...] = (1, 2, 3, 4)
    shrink: Literal["strided", "mean", "linear"] = "strided"
    temperature: float = 1.0
    penalty: Literal["variance", "contrast"] = "variance"
    batch_size: int = 32
    update_every: int = 10
    classes: int = 2
    has_ordinary: bool = True
    network: Module | Adapter | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        scales = tuple(self.scales) if np.iterable(self.scales) else ()
        is_valid, kind = (_is_size, float) if self.shrink == "linear" else (_is_count, int)
        if not scales or not all(map(is_valid, scales)) or len(set(scales)) < len(scales):
            raise InputError(
                "`scales` must be distinct whole numbers from 1, or with shrink='linear' any "
                f"above 0; got {self.scales!r}"
            )
        object.__setattr__(self, "scales", tuple(map(kind, scales)))
        self._check_counts("batch_size", "update_every", "classes")
        if self.window is not None:
            self._check_counts("window")
        self._check_sizes("temperature")
        if self.batch_size % 2:
            raise InputError(f"`batch_size` must be even, got {self.batch_size}")
        if self.classes < 2:
            raise InputError(f"`classes` must be at least 2, got {self.classes}")
        if self.shrink not in ("strided", "mean", "linear"):
            raise InputError(
                f"`shrink` must be 'strided' or 'mean' or 'linear', got {self.shrink!r}"
            )
        if self.penalty not in ("variance", "contrast"):
            raise InputError(f"`penalty` must be 'variance' or 'contrast', got {self.penalty!r}")
        if self.network is not None:
            object.__setattr__(self, "network", adapted(self.network))

    def _check_counts(self, *names: str) -> None:
        for name in names:
            if not _is_count(value := getattr(self, name)):
                raise InputError(f"`{name}` must be a whole number from 1, got {value!r}")

    def _check_sizes(self, *names: str) -> None:
        for name in names:
            if not _is_size(value := getattr(self, name)):
                raise InputError(f"`{name}` must be a finite number above 0, got {value!r}")


@dataclass(frozen=True, kw_only=True)
class Config(Method):
    """Equal configs share compiled code. Optimizers compare by identity, so make each only once.

    Attributes:
        optimizer: For the network.
        scale_optimizer: For φ.
    """

    window: int
    network: Adapter
    optimizer: optax.GradientTransformation = _ADAM
    scale_optimizer: optax.GradientTransformation = _DESCENT

    def __post_init__(self) -> None:
        if self.network is None:
            object.__setattr__(self, "network", Network(classes=self.classes))
        super().__post_init__()
        self._check_counts("window")

    @property
    def spans(self) -> tuple[int, ...]:
        """The samples in a crop at each scale."""
        return tuple(math.ceil(self.window * scale) for scale in self.scales)

    @property
    def span(self) -> int:
        return max(self.spans)


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def _is_size(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < math.inf
