"""Which columns hold whole sequences, or the steps of a case."""

import re

from amsapr.readers.names import may_be_id
from amsapr.readers.roles.columns import SEARCHED, first
from amsapr.readers.tables.cells import kind
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.table import Table

_STEP_NAME = re.compile(r"(\D*)(\d+)")
_MANY_MEASUREMENTS, _LONG_TEXT, _FEWEST_STEPS = 8, 8, 4


def find_sequences(table: Table) -> bool:
    """Gives a column the role "sequence", or each of a run of them the role "step"."""
    request = table.request
    if "sequence" in table.roles or request.wants_signals:
        return "sequence" in table.roles
    if positions := _positions(table):
        for column in positions:
            column.role, column.why = "step", "one of a run of symbols"
        return True
    content = [c for c in table.free[:SEARCHED] if not (table.has_header and may_be_id(c.header))]
    numbers = [column for column in content if column.kind == "number"]
    named = (c for c in table.named("sequence") if c.kind == "text" or numbers in ([], [c]))
    if table.take("sequence", first(named), "its name"):
        return True
    texts = [column for column in content if column.kind == "text"]
    if not texts and request.wants_symbols and len(numbers) < _MANY_MEASUREMENTS:
        texts = [column for column in table.free if all(map(str.isdigit, column.cells))]
    longest = max(texts, key=lambda column: column.mean_length, default=None)
    if longest and (request.wants_symbols or _outweighs(longest, numbers, table)):
        take = table.guess if len(texts) > 1 and table.has_header else table.take
        take("sequence", longest, "it is the longest text")
    return "sequence" in table.roles


def step_runs(columns: list[Column]) -> list[list[Column]]:
    """The longest runs of names that count up: x0, x1... and y0, y1... are two."""
    runs: list[list[Column]] = []
    previous = None
    for column in columns:
        match = _STEP_NAME.fullmatch(column.key or column.name)
        step = match and (match[1], int(match[2]) - column.index)
        if kind(column.header) in ("number", "date"):  # such as wavelengths or days
            step = ("", 0)
        if step and step == previous:
            runs[-1].append(column)
        elif step:
            runs.append([column])
        previous = step
    longest = max([_FEWEST_STEPS, *map(len, runs)])
    return [run for run in runs if len(run) == longest]


def _positions(table: Table) -> list[Column]:
    """Numbered columns of text that draw on the same symbols, which a label or an id does not."""
    steps = next(iter(step_runs(table.free)), [])
    middle = steps[1:-1][:SEARCHED]
    if not middle or any(column.kind != "text" for column in middle[1:3]):
        return []
    if table.has_header:
        return steps
    if sum(len(c.distinct) for c in middle) < 1.5 * len(set().union(*(c.distinct for c in middle))):
        return []

    def is_position(column: Column) -> bool:
        others = set().union(*(other.cells for other in middle[-40:] if other is not column))
        return 4 * sum(cell in others for cell in column.cells) > 3 * len(column.cells)

    return [c for c in steps if c not in (steps[0], steps[1], steps[-1]) or is_position(c)]


def _outweighs(column: Column, numbers: list[Column], table: Table) -> bool:
    """Whether a column of text is the table's content, rather than a note beside measurements."""
    if "time" in table.roles or len(numbers) >= _MANY_MEASUREMENTS:
        return False
    if any(other.has_fractions for other in numbers) and column.mean_length < _LONG_TEXT:
        return False
    is_varied = 4 * len(set(column.cells)) > len(column.cells) and column.mean_length >= 3
    return not numbers or is_varied
