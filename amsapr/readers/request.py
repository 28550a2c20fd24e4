"""One call of `read`: what the user said, what a model remembers, and what has been inferred."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from amsapr.errors import InputError, notify
from amsapr.readers.options import ReadOptions

# Saved beside the options: the training table's number of columns, whether it had a header, its
# label values, and the rate that its files gave with the `rate` that overrode it.
_FACTS = ("width", "headed", "classes", "rates", "sampled", "spacing", "length")
_SYMBOL_LAYOUTS = ("lines", "sequences", "events")


@dataclass
class Request:
    """Every reader consults it, and reports to it.

    Attributes:
        options: What the user gave, over what the model remembers.
        given: The names of the options that the user gave. The others are only hints.
        facts: What else the model remembers of its training files.
        training: No `like` was given, so labels are wanted and unusable cases may be left out.
        as_test: New cases are to be cut and left out as in training.
        whole: Recordings are not to be cut into windows.
        inferred: Options and facts found in the files.
    """

    options: ReadOptions
    given: frozenset[str]
    facts: dict[str, Any]
    training: bool
    as_test: bool
    whole: bool
    split_at_gaps: bool = True
    inferred: dict[str, Any] = field(default_factory=dict)
    _shown: dict[str, str] = field(default_factory=dict)
    _oddities: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, like: Any, given: dict[str, Any], *, as_test: bool = False, whole: bool = False
    ) -> "Request":
        remembered = {} if like is None else getattr(like, "read_options", like)
        if not isinstance(remembered, Mapping):
            raise InputError("`like` takes what `read` returned, or its `read_options`")
        given = {k: v for k, v in given.items() if not (v is None or _is_empty_list(v))}
        hints = {k: v for k, v in remembered.items() if k not in _FACTS}
        facts = {k: v for k, v in remembered.items() if k in _FACTS}
        training = like is None and not whole
        return cls(ReadOptions.of(hints | given), frozenset(given), facts, training, as_test, whole)

    @property
    def wants_symbols(self) -> bool:
        options = self.options
        return bool(options.tokens or options.event or options.layout in _SYMBOL_LAYOUTS)

    @property
    def wants_signals(self) -> bool:
        options = self.options
        signs = (options.channels, options.window, options.rate, options.incidents is not None)
        return any(signs) or options.layout in ("samples", "series")

    def without(self, *names: str) -> "Request":
        """The same request, and the same findings, with some options unset."""
        options = replace(self.options, **dict.fromkeys(names))  # type: ignore[arg-type]
        return replace(self, options=options, given=self.given.difference(names))

    def infer(self, **found: Any) -> None:
        """Keeps the first value found for each, so the first file speaks for the rest."""
        for name, value in found.items():
            if value is not None:
                self.inferred.setdefault(name, value)

    def show(self, topic: str, text: str) -> None:
        self._shown.setdefault(topic, text)

    def remark(self, oddity: str, example: str) -> None:
        """Notes an oddity. However many files have it, the user is told once."""
        self._oddities.setdefault(oddity, []).append(example)

    def notify_oddities(self) -> None:
        for oddity, examples in self._oddities.items():
            more = f", and {len(examples) - 1} more" if len(examples) > 1 else ""
            notify(f"{oddity} ({examples[0]}{more})")

    def summary(self) -> Iterable[str]:
        return (f"{topic}: {text}" for topic, text in self._shown.items())

    def saved(self) -> dict[str, Any]:
        return self.facts | self.options.saved() | self.inferred


def _is_empty_list(value: Any) -> bool:
    return isinstance(value, tuple | list) and not value
