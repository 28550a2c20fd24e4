"""One call of `read`: what the user said, what a model remembers, and what has been inferred."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from amsapr.errors import InputError, listing, notify
from amsapr.readers.options import ReadOptions

# What is saved beside the options:
#   width, headed  the training table's number of columns, and whether it had a header
#   classes        its label values
#   rates          the rate that its files gave, and the `rate` that overrode it
#   sampled        its rate; or `spacing`, the seconds between its uneven samples
#   length         its median case, in samples
#   points         that its cases lie around point annotations
#   templates      those of its log lines, and `tags`, the labels that started them
#   attributes     for each, "case" or "step", and "number" or "text"
_OPTIONS = {option.name for option in fields(ReadOptions)}
_SYMBOL_LAYOUTS = ("lines", "sequences", "events", "log")
# Each of these finds its own faults wherever it applies, and it applies to all data.
_ALWAYS_USED = {"labels", "incidents", "event", "positive", "negative", "background", "layout"}


@dataclass
class Request:
    """Every reader consults it, and reports to it.

    Attributes:
        options: What the user gave, over what the model remembers.
        given: The names of the options that the user gave. The others are only hints.
        facts: What else the model remembers of its training files.
        has_model: `like` was given.
        as_test: New cases are to be cut and left out as in training.
        whole: Recordings are not to be cut into windows.
        split_at_gaps: Whole recordings are still split at long gaps.
        as_sent: The rows are a few of a stream's, so they are kept as they are, and show no roles.
        most_bytes: For a quick look, about how much of each text file to read.
        inferred: Options and facts found in the files.
        columns: The name, role and reason of each column of the first table.
        precedents: The structure of the last of many text files, if any.
    """

    options: ReadOptions
    given: frozenset[str]
    facts: dict[str, Any]
    has_model: bool
    as_test: bool = False
    whole: bool = False
    split_at_gaps: bool = True
    as_sent: bool = False
    most_bytes: int | None = None
    inferred: dict[str, Any] = field(default_factory=dict)
    columns: list[tuple[str, str, str]] = field(default_factory=list)
    precedents: list[Any] = field(default_factory=list)
    _used: set[Any] = field(default_factory=set)
    _shown: dict[str, str] = field(default_factory=dict)
    _oddities: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, like: Any, given: dict[str, Any], **purpose: Any) -> "Request":
        model = getattr(like, "model_", like)
        remembered = (
            {} if like is None else getattr(model, "like", getattr(like, "read_options", like))
        )
        if not isinstance(remembered, Mapping):
            raise InputError(
                "`like` takes what `read` returned, or a model that was fitted on that"
            )
        given = {k: v for k, v in given.items() if not (v is None or _is_empty_list(v))}
        hints = {k: v for k, v in remembered.items() if k in _OPTIONS}
        facts = {k: v for k, v in remembered.items() if k not in _OPTIONS}
        if "window" in given:  # the model's stride went with its own window
            hints.pop("stride", None)
        options = ReadOptions.of(hints | given)
        return cls(options, frozenset(given), facts, like is not None, **purpose)

    @property
    def training(self) -> bool:
        """Labels are wanted, and unusable cases may be left out."""
        return not (self.has_model or self.whole)

    @property
    def layout(self) -> str | None:
        """As given or remembered, else that of the first file."""
        return self.options.layout or self.inferred.get("layout")

    @property
    def given_layout(self) -> str | None:
        return self.options.layout if "layout" in self.given else None

    @property
    def has_side_labels(self) -> bool:
        return self.options.labels is not None or self.options.incidents is not None

    @property
    def incidents_folder(self) -> Path | None:
        listed = self.options.incidents
        is_folder = isinstance(listed, str | os.PathLike) and os.path.isdir(listed)
        return Path(listed) if is_folder else None

    @property
    def named_classes(self) -> list[str]:
        return [*self.options.positive, *filter(None, [self.options.negative])]

    @property
    def wants_symbols(self) -> bool:
        options = self.options
        signs = (options.tokens, options.event, options.session, options.background)
        return any(signs) or self.layout in _SYMBOL_LAYOUTS

    @property
    def wants_signals(self) -> bool:
        options = self.options
        signs = (options.channels, options.rate, options.metric, options.incidents is not None)
        return any(signs) or self.layout in ("samples", "series")

    @property
    def is_partial(self) -> bool:
        return "read" in self._shown

    def has_seen_enough(self, size: int) -> bool:
        """Whether a quick look may stop after `size` bytes of a file that has more."""
        if self.most_bytes is None or size < self.most_bytes:
            return False
        self.show("read", f"only the first {size >> 20} MB or so of each large file")
        return True

    def without(self, *names: str) -> "Request":
        """The same request, and the same findings, with some options unset."""
        unset = {name: getattr(ReadOptions(), name) for name in names}
        options = replace(self.options, **unset)
        return replace(self, options=options, given=self.given.difference(names))

    def use(self, *options: Any) -> None:
        """Notes that these options, or ("ignore", name) pairs, had something to apply to."""
        self._used.update(options)

    def check_all_used(self, content: str) -> None:
        idle = [name for name in self.options.ignore if ("ignore", name) not in self._used]
        if idle and "ignore" in self.given:
            raise InputError(f"`ignore` names {listing(idle)}, but there is no such column")
        if unused := sorted(self.given - self._used - _ALWAYS_USED - {"ignore"}):
            raise InputError(f"`{unused[0]}` has nothing to apply to: the data is {content}")

    def infer(self, **found: Any) -> None:
        """Keeps the first value found for each, so the first file speaks for the rest."""
        for name, value in found.items():
            if value is not None:
                self.inferred.setdefault(name, value)

    def show(self, topic: str, text: str) -> None:
        self._shown.setdefault(topic, text)

    def remark(self, oddity: str, example: str) -> None:
        """Notes an oddity or a guess. However many files have it, the user is told once."""
        self._oddities.setdefault(oddity, []).append(example)

    def leave_out(self, column: str, why: str, what: str, advice: str = "") -> None:
        """Notes a column that proves, once all is read, to be of no use."""
        self.remark(f"{what} that {why} is left out{advice}", repr(column))
        self.show(f"left out {column!r}", f"it {why}")
        unused = (column, "unused", f"it {why}")
        self.columns[:] = [unused if other[0] == column else other for other in self.columns]

    def notify_oddities(self) -> None:
        for oddity, examples in self._oddities.items():
            others = len(set(examples)) - 1
            notify(f"{oddity} ({examples[0]}{f'; and {others:,} more like it' * bool(others)})")

    def summary(self) -> Iterable[str]:
        return (f"{topic}: {text}" for topic, text in self._shown.items())

    def saved(self) -> dict[str, Any]:
        return self.facts | self.options.saved() | self.inferred


def _is_empty_list(value: Any) -> bool:
    return isinstance(value, tuple | list) and not value
