"""How a model is run along a recording: its windows, and what raises an alarm."""

from dataclasses import dataclass
from typing import Any, Literal

from amsapr.data.schema import Schema
from amsapr.errors import InputError
from amsapr.model import Model

Kind = Literal["signal", "log", "cases", "letters"]

_LONGEST_PREFIX = 1024
_LOG_STEPS = 64  # to a window, at most; a line of a log should not wait for many more


@dataclass(frozen=True)
class Plan:
    """Windows slide along a signal, a log or letters. In running cases they grow with each event.

    Attributes:
        endings: The events that the model predicts, each of which ends a running case.
    """

    model: Model
    kind: Kind
    window: int
    stride: int
    endings: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Any, window: int | None = None, stride: int | None = None) -> "Plan":
        """By default, as the training data was cut. `model` may be a fitted estimator."""
        model = getattr(model, "model_", model)
        if not isinstance(model, Model):
            raise InputError(f"expected a fitted amsapr classifier, got a {type(model).__name__}")
        schema, options = model.schema, model.read_options or {}
        kind = _kind(schema, options, is_cut=window is not None)
        if kind == "cases":
            longest = max(_LONGEST_PREFIX, 4 * schema.length)
            return cls(model, kind, longest, 1, tuple(options.get("event", ())))
        window = max(schema.length, 1) if window is None else window
        if stride is None and kind == "signal" and window == schema.length and "stride" in options:
            stride = min(int(options["stride"]), window)
        elif stride is None:
            stride = max(1, window // (_LOG_STEPS if kind == "log" else 4))
        if not 1 <= stride <= window:
            raise InputError(
                f"`stride` must be from 1 to the window's {window} samples, got {stride}"
            )
        return cls(model, kind, window, stride)

    @property
    def spacing(self) -> float | None:
        """The seconds between the training data's samples."""
        rate = self.model.schema.rate
        return 1 / rate if rate else (self.model.read_options or {}).get("spacing")

    def setting(self, threshold: float | None, persistence: int | None) -> tuple[float | None, int]:
        """With no threshold given, the model's own for paging, or else None: as `predict` says."""
        if persistence is not None and persistence < 1:
            raise InputError(f"`persistence` must be at least 1 window, got {persistence}")
        paging = self.model.paging
        if threshold is None and paging is not None:
            return paging.threshold, persistence or 1 + round(paging.hold / self.stride)
        if threshold is None and len(self.model.labels.classes) == 2:
            threshold = self.model.threshold
        return threshold, persistence or 1


def _kind(schema: Schema, options: dict[str, Any], *, is_cut: bool) -> Kind:
    if schema.vocabulary is None:
        return "signal"
    has_cases = options.get("event") or options.get("activity") or options.get("session")
    if has_cases and not (is_cut or options.get("window")):
        return "cases"
    are_letters = all(len(symbol) == 1 for symbol in schema.vocabulary)
    is_text = options.get("tokens", "characters") == "characters" and not has_cases
    return "letters" if are_letters and is_text else "log"
