"""What a user can say about their files. Light to import: the command line builds flags from it."""

# ruff: noqa: RUF009 (`_option` returns a field)

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from amsapr.errors import InputError, listing

LAYOUTS = ("samples", "series", "sequences", "lines", "events", "log", "manifest")
TIME_UNITS = ("s", "ms", "us", "ns", "min", "h", "d", "spreadsheet")


def _option(help: str, metavar: str = "", *, kind: str = "text", **more: Any) -> Any:
    """`kind` is "text", "texts" (repeatable), "number", "count" or "switch" (on, off or unset).

    `saved=False` marks an option that describes particular files, which a model does not keep.
    """
    metadata = {"help": help, "metavar": metavar, "kind": kind, "choices": None, "saved": True}
    return field(default=() if kind == "texts" else None, metadata=metadata | more)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is left unset is inferred. A column is given by its name or its number from 1."""

    label: str | None = _option("the column that holds the labels", "COLUMN")
    positive: tuple[str, ...] = _option(
        "a label or annotation that counts as positive; repeat for several", "VALUE", kind="texts"
    )
    negative: str | None = _option("the label of the ordinary class", "VALUE")
    labels: Any = _option("a second table that gives each case's label", "FILE", saved=False)
    incidents: Any = _option(
        "when incidents start and end: a table, JSON or annotations, or a folder of them",
        "FILE",
        saved=False,
    )
    background: str | None = _option(
        "for positives alone: learn against a shuffled copy of each, its pairs of letters kept",
        choices=("shuffled",),
    )
    folder_level: int | None = _option(
        "which of the nested folders name the classes, from 1 for the outermost",
        "N",
        kind="count",
        saved=False,
    )
    event: tuple[str, ...] = _option(
        "a case is positive if this event occurs, and is cut before it", "NAME", kind="texts"
    )
    keep_endings: bool | None = _option(
        "with an event, learn from finished cases instead of running ones, though their endings "
        "give the label away",
        kind="switch",
    )
    lead: str | None = _option(
        "predict an incident up to this long before it starts; in an event log, hide this long "
        "before the event",
        "DURATION",
    )
    window: str | None = _option(
        "cut recordings or logs into windows this long: steps, or a time such as 30s or 2h",
        "DURATION",
    )
    stride: str | None = _option("the step from one window to the next", "DURATION")
    group: str | None = _option("the column of subjects or other groups to keep together", "COLUMN")
    case: str | None = _option("the column that names each case", "COLUMN")
    time: str | None = _option("the column of times", "COLUMN")
    sequence: tuple[str, ...] = _option(
        "the column that holds whole sequences; repeat for a case's several chains",
        "COLUMN",
        kind="texts",
    )
    activity: str | None = _option("the column that names each event of a log", "COLUMN")
    message: str | None = _option("the column of log messages, which become templates", "COLUMN")
    session: str | None = _option(
        "what tells a log's sessions apart: a key, such as request_id, or a regular expression",
        "PATTERN",
    )
    metric: str | None = _option("in a long table, the column that names each channel", "COLUMN")
    channels: tuple[str, ...] = _option(
        "a column, metric, signal or variable to use; repeat for several", "NAME", kind="texts"
    )
    ignore: tuple[str, ...] = _option("a column or signal to leave out", "NAME", kind="texts")
    keep: tuple[str, ...] = _option(
        "an attribute that is known early, though it seems to give the outcome away",
        "NAME",
        kind="texts",
    )
    rate: float | None = _option(
        "samples a second, where the files do not say", "HZ", kind="number", saved=False
    )
    tokens: str | None = _option(
        "how to split a sequence: 'characters', 'words', or the text between tokens", "HOW"
    )
    keep_case: bool | None = _option(
        "tell lower from upper case in DNA and peptides", kind="switch"
    )
    layout: str | None = _option(
        "what a row is: a sample, a whole series, a sequence with its label, a line of tokens, "
        "an event, a line of a log, or a file",
        choices=LAYOUTS,
    )
    skip: int | None = _option("pass over this many lines at the top", "N", kind="count")
    sheet: str | None = _option("the sheet of a workbook", "NAME", saved=False)
    header: bool | None = _option(
        "whether the table's first row names its columns", kind="switch", saved=False
    )
    separator: str | None = _option("the character between columns", "CHARACTER", saved=False)
    decimal: str | None = _option("the decimal mark", choices=(".", ","), saved=False)
    dates: str | None = _option(
        "how to read a date such as 01/02/2024", choices=("day-first", "month-first"), saved=False
    )
    time_unit: str | None = _option("what times given as numbers count", choices=TIME_UNITS)

    @classmethod
    def of(cls, given: dict[str, Any]) -> "ReadOptions":
        """Options from keywords or JSON, where one value or a list may stand for a tuple."""
        known = {option.name: option.metadata for option in fields(cls)}
        if unknown := set(given) - set(known):
            raise InputError(f"unknown option {listing(unknown)}; there are {listing(known, 99)}")
        return cls(**{k: _checked(k, v, known[k]) for k, v in given.items() if v is not None})

    def saved(self) -> dict[str, Any]:
        """The options that carry over to new files, as JSON values."""
        kept = {f.name: getattr(self, f.name) for f in fields(self) if f.metadata["saved"]}
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in kept.items()
            if value is not None and value != ()
        }


def _checked(name: str, value: Any, about: Any) -> Any:
    if about["choices"] and value not in about["choices"]:
        raise InputError(f"`{name}` is {value!r}; expected one of {listing(about['choices'])}")
    if about["kind"] == "texts":
        one = isinstance(value, str) or not hasattr(value, "__iter__")
        return tuple(map(str, [value] if one else value))
    if about["kind"] == "number" and not (
        isinstance(value, Real) and 0 < float(value) < float("inf")
    ):
        raise InputError(f"`{name}` must be a positive number, got {value!r}")
    if about["kind"] == "count":
        if not (isinstance(value, Integral) and int(value) >= 0):
            raise InputError(f"`{name}` must be a whole number, not below 0; got {value!r}")
        return int(value)
    if about["kind"] == "text" and about["metavar"] != "FILE" and isinstance(value, list | tuple):
        raise InputError(f"`{name}` takes one value, got {listing(value)}")
    return str(value) if about["kind"] == "text" and about["metavar"] != "FILE" else value
