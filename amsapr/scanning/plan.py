"""How a model is run along a recording: its windows, and what raises an alarm."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from amsapr.data.calibration import probability
from amsapr.data.paging import Paging
from amsapr.data.schema import Schema
from amsapr.data.scorer import Scorer
from amsapr.errors import InputError
from amsapr.model import Model
from amsapr.readers.timing import in_samples, in_seconds
from amsapr.scanning.trigger import Trigger

Kind = Literal["signal", "log", "cases", "letters"]
Length = int | str | None  # steps, or a time such as "30s"

_LARGE = 8192  # values in a window
_LONGEST_PREFIX = 1024
_LOG_STEPS = 64  # to a window, at most; a line of a log should not wait for many more


class Setting(NamedTuple):
    """With no `threshold`, a window fires if `predict` gives it a class worth an alarm.

    `on_change` is the model's setting for paging, where that asks for a sudden change instead.
    """

    threshold: float | None
    persistence: int
    has_ordinary: bool
    urgent: float = 1.0
    quiet: int = 0
    on_change: Paging | None = None

    def trigger(self) -> Trigger:
        return Trigger(self.persistence, self.urgent, self.has_ordinary, self.quiet)


@dataclass(frozen=True)
class Plan:
    """Windows slide along a signal, a log or letters. In running cases they grow with each event.

    Attributes:
        endings: The events that the model predicts, each of which ends a running case.
        seconds: The length of a log's windows, if it is a time. `window` is then the most lines.
    """

    model: Model
    kind: Kind
    window: int
    stride: int
    endings: tuple[str, ...] = ()
    seconds: float | None = None

    @classmethod
    def of(cls, model: Any, window: Length = None, stride: Length = None) -> "Plan":
        """By default, as the training data was cut. `model` may be a fitted estimator."""
        model = getattr(model, "model_", model)
        if not isinstance(model, Model):
            raise InputError(f"expected a fitted amsapr classifier, got a {type(model).__name__}")
        schema, options = model.schema, model.read_options or {}
        kind = _kind(schema, options, is_cut=window is not None)
        longest = max(_LONGEST_PREFIX, 4 * schema.length)
        if kind == "cases":
            return cls(model, kind, longest, 1, tuple(options.get("event", ())))
        asked = options.get("window") if window is None else window
        if kind == "log" and isinstance(asked, str) and (seconds := in_seconds(asked, "window")):
            return cls(model, kind, longest, max(1, schema.length // _LOG_STEPS), seconds=seconds)
        size, step = _steps(window, schema, "window"), _steps(stride, schema, "stride")
        size = max(schema.length, 1) if size is None else size
        if step is None and kind == "signal" and size == schema.length and "stride" in options:
            step = min(int(options["stride"]), size)
        elif step is None:
            step = max(1, size // (_LOG_STEPS if kind == "log" else 4))
        if not 1 <= step <= size:
            raise InputError(f"`stride` must be from 1 to the window's {size} samples, got {step}")
        return cls(model, kind, size, step)

    @cached_property
    def scorer(self) -> Scorer:
        """A stream brings one window at a time, and filling a batch with large ones is slow.

        Files are scored likewise, so that the two round alike.
        """
        scorer, is_large = self.model.scorer, self.window * self.model.schema.width >= _LARGE
        return scorer.one_at_a_time() if is_large and hasattr(scorer, "one_at_a_time") else scorer

    @property
    def spacing(self) -> float | None:
        """The seconds between the training data's samples."""
        rate = self.model.schema.rate
        return 1 / rate if rate else (self.model.read_options or {}).get("spacing")

    def setting(self, threshold: float | None, persistence: int | None) -> Setting:
        """What is not given is the model's own for paging, unless a threshold is given."""
        if persistence is not None and persistence < 1:
            raise InputError(f"`persistence` must be at least 1 window, got {persistence}")
        labels, paging = self.model.labels, self.model.paging
        if threshold is not None or paging is None:
            if threshold is None and len(labels.classes) == 2:
                threshold = self.model.threshold
            return Setting(threshold, persistence or 1, labels.has_ordinary)
        # The limits of a change hold for windows as long as those of training.
        has_limits = len(paging.limits) > 0 and self.window == self.model.schema.length
        return Setting(
            paging.threshold,
            persistence or 1 + round(paging.hold / self.stride),
            labels.has_ordinary,
            urgent=1.0 if persistence else float(probability(np.array(paging.urgent))),
            quiet=0 if self.kind == "letters" else paging.quiet,
            on_change=paging if has_limits else None,
        )


def _steps(length: Length, schema: Schema, option: str) -> int | None:
    return in_samples(length, schema.rate, option) if isinstance(length, str) else length


def _kind(schema: Schema, options: dict[str, Any], *, is_cut: bool) -> Kind:
    if schema.vocabulary is None:
        return "signal"
    has_cases = options.get("event") or options.get("activity") or options.get("session")
    if has_cases and not (is_cut or options.get("window")):
        return "cases"
    are_letters = all(len(symbol) == 1 for symbol in schema.vocabulary)
    is_text = options.get("tokens", "characters") == "characters" and not has_cases
    return "letters" if are_letters and is_text else "log"
