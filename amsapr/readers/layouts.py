"""What the rows of a table are: samples, whole series, sequences, events or files."""

import itertools
import re
from collections.abc import Sequence

from amsapr.readers import roles
from amsapr.readers.cells import has_fractions, is_digit_string, key, kind, mean_length
from amsapr.readers.labelling import are_classes, label_column
from amsapr.readers.names import KNOWN, NAMES
from amsapr.readers.request import Request
from amsapr.readers.sniff import Head
from amsapr.readers.sources import Source
from amsapr.readers.table import Table

SERIES_WIDTH = 24
_MOST_TOKEN_NUMBERS = 64
_CHANNEL_WORD = re.compile(r"ch|s$|e$|sensor|eeg|emg|ecg|electrode|lead|axis|acc|signal|metric")


def is_lines(head: Head, source: Source, request: Request) -> bool:
    """Whether each line is one case, with no columns to tell apart."""
    options = request.options
    if "layout" in request.given:
        return options.layout == "lines" or (options.layout == "series" and head.ragged)
    if head.ragged:
        return True
    if head.separator != " ":
        return options.layout == "lines" and options.tokens == head.separator and not head.header
    cells = {cell for row in head.rows[:50] for cell in row[:200]}
    if 2 * sum(kind(c) == "text" for c in cells) >= len(cells) or any(map(is_digit_string, cells)):
        names = set(map(key, head.header or ()))
        is_named = names <= KNOWN and names.intersection(
            NAMES["sequence"] + NAMES["case"] + NAMES["file"]
        )
        return not (is_named or (1 < head.width <= 3 and _has_long_words(head)))
    if head.header or request.wants_signals or _is_one_signal(head, request):
        return False
    if request.wants_symbols or not all(map(str.isdigit, cells)):
        return request.wants_symbols
    # Whole numbers between blanks: event ids, or the channels of a recording.
    uneven = any(len(row) != head.width for row in head.rows[:-1])
    few = head.width > 1 and len(cells) <= _MOST_TOKEN_NUMBERS
    return uneven or (few and not source.is_member and not options.label)


def are_lines_signals(head: Head, request: Request) -> bool:
    """Whether lines of different lengths hold measurements rather than tokens."""
    if request.wants_symbols or request.options.layout == "series":
        return not request.wants_symbols
    cells = [cell for row in head.rows[:20] for cell in row[1:50]]
    measured = sum(kind(cell) == "number" and not cell.isdigit() for cell in cells)
    return 4 * measured > len(cells) and all(kind(cell) != "text" for cell in cells[-20:])


def layout_of(table: Table, source: Source) -> str:
    if "layout" in table.request.given:
        return str(table.request.options.layout)
    if not source.is_member and roles.file_column(table) is not None:
        return "manifest"
    if _is_event_log(table):
        return "events"
    if roles.sequence_columns(table):
        return "sequences"
    return "series" if _is_series(table, source) else "samples"


def holds_rows_of_series(rows: int, width: int, source: Source, request: Request) -> bool:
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
    is_channel_a_row = rows < 10 and width > 200 * rows
    if source.is_member or width < SERIES_WIDTH or is_channel_a_row:
        return False
    request.show("layout", "a series on each row; for one recording, set `layout` to 'samples'")
    return True


def _is_event_log(table: Table) -> bool:
    request = table.request
    if "activity" in request.given:
        return True
    if "sequence" in request.given or request.wants_signals:
        return False
    case, activity = roles.event_columns(table)
    if case is None or activity is None:
        return False
    if request.options.event or request.options.layout == "events":
        return True
    times = table.named("time")
    if len(set(table.head[case])) == len(table.head[case]) and not times:
        return False
    # An activity that lasts for many rows of measurements is a recording's label.
    others = (c for c in range(table.width) if c not in (case, activity, *times))
    is_measured = any(has_fractions(table.head[column]) for column in others)
    return _changes_often(table.head[activity]) or not is_measured


def _is_series(table: Table, source: Source) -> bool:
    request, first = table.request, table.head[0]
    if request.whole or any(table.kind(column) == "date" for column in range(min(table.width, 4))):
        return False
    if table.has_header:
        return _names_steps(table, source)
    may_hold_labels = not (request.options.layout or request.options.window or source.has_class)
    if may_hold_labels and table.width >= 4 and len(first) > 1:
        if table.width >= 8 and are_classes(first, request):
            return True
        # A label that jumps about from row to row does not label samples.
        ends = [cells for cells in (first, table.head[-1]) if are_classes(cells, request)]
        if any(map(_changes_often, ends)) and has_fractions(table.head[1]):
            return True
    return holds_rows_of_series(len(first), table.width, source, request)


def _names_steps(table: Table, source: Source) -> bool:
    """Whether numbered columns are the steps of a series, rather than channels."""
    options, steps = table.request.options, roles.step_columns(table)
    if not steps or table.named("time") or options.time:
        return False
    if options.layout in ("series", "samples"):
        return options.layout == "series"
    prefix = key(table.names[steps[0]]).rstrip("0123456789")
    if source.is_member or options.window:
        return False
    label = label_column(table)
    is_label_per_row = label is not None and _changes_often(table.head[label])
    if prefix in ("t", "step", "time") or is_label_per_row:
        return True
    if _CHANNEL_WORD.match(prefix) and len(roles.step_runs(table)) == 1:
        return False
    return holds_rows_of_series(len(table.head[0]), len(steps), source, table.request)


def _is_one_signal(head: Head, request: Request) -> bool:
    """A column of signed or decimal numbers is no set of sequences, whatever a model expects."""
    is_measured = head.width == 1 and any(row[0][:1] == "-" or "." in row[0] for row in head.rows)
    return is_measured and len(head.rows) >= 20 and "tokens" not in request.given


def _changes_often(cells: Sequence[str]) -> bool:
    return 5 * sum(a != b for a, b in itertools.pairwise(cells)) > len(cells)


def _has_long_words(head: Head) -> bool:
    """Whether one column holds whole sequences, beside short labels or names."""
    columns = list(zip(*(row for row in head.rows if len(row) == head.width), strict=True))
    longest = max(columns, key=mean_length, default=[""])
    return mean_length(longest) >= 8 and 2 * len(set(longest)) > len(longest)
