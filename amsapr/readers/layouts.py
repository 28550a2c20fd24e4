"""What the rows of a table are: samples, whole series, sequences, events or files."""

import itertools
import re
from collections.abc import Sequence

from amsapr.readers.cells import key, kind, spelling
from amsapr.readers.labelling import are_classes, label_column
from amsapr.readers.names import is_identifier
from amsapr.readers.request import Request
from amsapr.readers.sniff import Head
from amsapr.readers.sources import Source
from amsapr.readers.table import Table

SERIES_WIDTH = 24
_MOST_TOKEN_NUMBERS = 64
_DATA_FILE = re.compile(r".*\.(csv|tsv|txt|dat|npy|npz|mat|edf|bdf|parquet)(\.gz)?", re.IGNORECASE)
_STEP_NAME = re.compile(r"(\D*)(\d+)")
_CHANNEL_WORD = re.compile(r"^(ch|s$|e$|sensor|eeg|emg|ecg|electrode|lead|axis|acc|signal|metric)")


def is_lines(head: Head, source: Source, request: Request) -> bool:
    """Whether each line is one case, with no columns to tell apart."""
    options = request.options
    if "layout" in request.given:
        return options.layout == "lines" or (options.layout == "series" and head.ragged)
    if head.ragged:
        return True
    cells = {cell for row in head.rows[:50] for cell in row[:200]}
    numeric = 2 * sum(kind(cell) != "text" for cell in cells) > len(cells)
    if head.separator != " ":
        return options.layout == "lines" and options.tokens == head.separator and not head.header
    if head.header and (
        numeric or head.width == 1 or (len(head.header) <= 3 and _has_long_words(head))
    ):
        return False
    if not numeric:
        return not (1 < head.width <= 3 and _has_long_words(head))
    if _wants_symbols(request) or _wants_signals(request) or not all(map(str.isdigit, cells)):
        return _wants_symbols(request)
    # Whole numbers between blanks: event ids, or the channels of a recording.
    uneven = any(len(row) != head.width for row in head.rows[:-1])
    few = head.width > 1 and len(cells) <= _MOST_TOKEN_NUMBERS
    return uneven or (few and not source.is_member and not options.label)


def are_lines_signals(head: Head, request: Request) -> bool:
    """Whether lines of different lengths hold measurements rather than tokens."""
    if _wants_symbols(request) or request.options.layout == "series":
        return not _wants_symbols(request)
    cells = [cell for row in head.rows[:20] for cell in row[1:50]]
    measured = sum(kind(cell) == "number" and not cell.isdigit() for cell in cells)
    return 4 * measured > len(cells) and all(kind(cell) != "text" for cell in cells[-20:])


def layout_of(table: Table, source: Source) -> str:
    request = table.request
    if "layout" in request.given:
        return str(request.options.layout)
    if not source.is_member and file_column(table) is not None:
        return "manifest"
    if _is_event_log(table):
        return "events"
    if sequence_column(table) is not None:
        return "sequences"
    return "series" if _is_series(table, source) else "samples"


def file_column(table: Table) -> int | None:
    """A column of file names. In a long-form table or an event log they would repeat."""
    for column in [*table.named("file"), *range(min(table.width, 8))]:
        cells = table.head[column]
        if 2 * len(set(cells)) > len(cells) and all(map(_DATA_FILE.fullmatch, cells[:3])):
            return column if sequence_column(table, [column]) is None or table.width < 4 else None
    return None


def event_columns(table: Table) -> tuple[int | None, int | None]:
    """The case and activity columns, by name, else by place in a table of three with a date."""
    label = table.chosen("label")
    activity = table.role("activity", [label])
    case = table.role("case", [activity])
    if case is None:
        case = table.role("group", [activity])
    others = [c for c in range(table.width) if table.kind(c) != "date" and c != label]
    if activity is None and len(others) == 2 < table.width - (label is not None):
        case = others[0] if case is None else case
        last = next(column for column in others if column != case)
        if table.kind(last) == "text" and not _has_fractions(table.head[case]):
            activity = last
    return case, activity


def sequence_column(table: Table, taken: Sequence[int] = ()) -> int | None:
    if (chosen := table.chosen("sequence")) is not None:
        return chosen
    if table.width > 1000:
        return None
    passed = [*taken, label_column(table)]
    rest = [column for column in range(table.width) if column not in passed]
    measured = [c for c in rest if table.kind(c) == "number" and not is_identifier(table.names[c])]
    for column in table.named("sequence", passed):
        if table.kind(column) == "text" or set(measured) <= {column}:
            return column
    texts = [c for c in rest if table.kind(c) == "text" and not is_identifier(table.names[c])]
    if _wants_symbols(table.request):
        texts = texts or rest
    if not texts or _wants_signals(table.request):
        return None
    longest = max(texts, key=lambda column: _mean_length(table.head[column]))
    cells = table.head[longest]
    if _wants_symbols(table.request):
        return longest
    if len(measured) >= SERIES_WIDTH // 3 or table.named("time"):
        return None
    varied = 4 * len(set(cells)) > len(cells) and _mean_length(cells) >= 3
    is_timed = any(table.kind(column) == "date" for column in rest)
    has_fractions = any(_has_fractions(table.head[column]) for column in measured)
    return (
        longest
        if not is_timed
        and (varied or not measured)
        and (_mean_length(cells) >= 8 or not has_fractions)
        else None
    )


def step_columns(table: Table) -> list[int]:
    """The longest run of names that count up, such as t0, t1, t2..."""
    best: list[int] = []
    run: list[int] = []
    previous = None
    for column, name in enumerate(table.names):
        match = _STEP_NAME.fullmatch(key(name))
        step = match and (match[1], int(match[2]) - column)
        run = run if step and step == previous else []
        if step:
            run.append(column)
        best, previous = max(best, run, key=len), step
    return best


def holds_rows_of_series(width: int, source: Source, request: Request) -> bool:
    """For numbers with no names or labels: whether a row is a case rather than a sample."""
    options = request.options
    if "layout" in request.given:
        return options.layout == "series"
    if width == 1 or request.whole or options.window or options.incidents is not None:
        return False
    if options.layout in ("series", "samples"):
        # A model of whole series or of one channel has no use for this many channels.
        trained = request.facts.get("width", 0)
        is_wide = width >= SERIES_WIDTH or (width > 3 and abs(width - trained) <= 1)
        return is_wide and (options.layout == "series" or trained == 1)
    return not source.is_member and width >= SERIES_WIDTH


def _is_event_log(table: Table) -> bool:
    request = table.request
    if "activity" in request.given:
        return True
    if "sequence" in request.given or _wants_signals(request):
        return False
    case, activity = event_columns(table)
    if case is None or activity is None:
        return False
    if request.options.event or request.options.layout == "events":
        return True
    # An activity that lasts for many rows of measurements is a recording's label.
    cells = table.head[activity]
    others = (c for c in range(table.width) if c not in (case, activity, *table.named("time")))
    repeats = len(set(table.head[case])) < len(cells) or bool(table.named("time"))
    return repeats and (
        _changes_often(cells) or not any(_has_fractions(table.head[c]) for c in others)
    )


def _is_series(table: Table, source: Source) -> bool:
    request = table.request
    if request.whole or any(table.kind(column) == "date" for column in range(min(table.width, 4))):
        return False
    if table.has_header:
        steps = step_columns(table)
        if len(steps) < 4 or table.named("time") or request.options.time:
            return False
        if request.options.layout in ("series", "samples"):
            return request.options.layout == "series"
        prefix = key(table.names[steps[0]]).rstrip("0123456789")
        if source.is_member or request.options.window or _CHANNEL_WORD.match(prefix):
            return False
        label = label_column(table)
        cells = () if label is None else table.head[label]
        return (
            len(steps) >= SERIES_WIDTH or prefix in ("t", "step", "time") or _changes_often(cells)
        )
    if request.options.layout is None and table.width >= 8 and not request.options.window:
        first = table.head[0]
        if len(first) > 1 and not source.is_member and are_classes(first, request):
            return True
    return holds_rows_of_series(table.width, source, request)


def _wants_symbols(request: Request) -> bool:
    options = request.options
    return bool(
        options.tokens or options.event or options.layout in ("lines", "sequences", "events")
    )


def _wants_signals(request: Request) -> bool:
    options = request.options
    signs = (options.channels, options.window, options.rate, options.incidents is not None)
    return any(signs) or options.layout in ("samples", "series")


def _changes_often(cells: Sequence[str]) -> bool:
    return 5 * sum(a != b for a, b in itertools.pairwise(cells)) > len(cells)


def _has_fractions(cells: Sequence[str]) -> bool:
    return any(kind(cell) == "number" and "." in spelling(cell) for cell in cells[:40])


def _has_long_words(head: Head) -> bool:
    """Whether one column holds whole sequences, beside short labels or names."""
    columns = list(zip(*(row for row in head.rows if len(row) == head.width), strict=True))
    longest = max(columns, key=_mean_length)
    return _mean_length(longest) >= 8 and 2 * len(set(longest)) > len(longest)


def _mean_length(cells: Sequence[str]) -> float:
    return sum(map(len, cells)) / len(cells)
