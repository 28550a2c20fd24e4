"""A table in text, read a block at a time.

`rows.split` says what the cells are. Arrow stands in for it on a block that is regular.
"""

import csv
import os
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from amsapr.errors import InputError
from amsapr.readers.names import key
from amsapr.readers.tables import cells
from amsapr.readers.tables.coded import Coded
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.rows import BLANKS, find_separator, plain_dialect, split
from amsapr.readers.tables.structure import Body, Structure, find_structure
from amsapr.readers.tables.table import Block, Table, Wanted
from amsapr.readers.text import Text, tidy

_HEAD_LINES, _FOOTER_LINES = 200, 30
_THREADS = min(os.cpu_count() or 1, 4)
_END = "\uffff"  # a row after the last, which an unclosed quote swallows
_CODED = pa.dictionary(pa.int32(), pa.string())


def structure_of(text: Text) -> Structure:
    options = text.request.options
    text.request.use("header", "separator", "skip")
    roles = (options.label, options.case, options.time, options.sequence, options.activity)
    expected = {key(name) for name in (*roles, *options.channels) if name}
    given = {"\\t": "\t", "tab": "\t"}.get(options.separator or "", options.separator)
    if given and len(given) != 1:
        raise InputError(f"`separator` must be one character or 'tab', got {given!r}")
    top = list(map(plain_dialect(text.top), text.top))
    # A preamble may be longer than the usual look at the top.
    for count in (_HEAD_LINES + (options.skip or 0), len(top)):
        lines, is_whole = top[:count], text.is_all_in_top and count >= len(top)
        try:
            body = [line for line in lines if line[:1] != "#" and line.strip()] or lines
            separator = given or find_separator(body)
            found = find_structure(lines, separator, options.header, expected, is_whole)
            later = split(top[count:][-_FOOTER_LINES:][:10], separator)
        except csv.Error as error:
            raise InputError(f"{text.name}: a quotation mark is never closed ({error})") from None
        if count >= len(top) or (found and found.is_ragged and not found.body.typed):
            break
        if found and later:
            body_later = Body.of([row for _, row in later])
            if (body_later.width, body_later.typed) == (found.body.width, found.body.typed):
                break
    if not (found and found.rows):
        raise InputError(f"{text.name} has no rows of data")
    return found


def text_table(text: Text, structure: Structure, columns: list[Column] | None = None) -> Table:
    columns = columns or _columns(structure)
    if structure.preamble:
        example = f"{text.name}: {structure.preamble[0][:60]!r}"
        text.request.remark("text above the data is passed over", example)
    some = text.top[-_HEAD_LINES:]
    count = text.size * len(some) // (sum(map(len, some)) + len(some))
    blocks = _Parser(text, structure, columns).blocks
    return Table(text.name, columns, bool(structure.header), count, blocks, text.request)


def _columns(structure: Structure) -> list[Column]:
    width, header = structure.width, structure.header
    rows = [row[:width] + [""] * (width - len(row)) for _, row in structure.rows[:_HEAD_LINES]]
    units = [*(structure.units or ()), *[""] * width]
    return [
        Column(index, tidy(header[index]) if header else None, head, units[index])
        for index, head in enumerate(zip(*rows, strict=True))
    ]


@dataclass
class _Parser:
    text: Text
    structure: Structure
    columns: list[Column]

    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        """Parsed in threads, a few ahead: Arrow works without the interpreter's lock."""

        def parse(piece: tuple[str, int]) -> Block:
            return self._regular(*piece, wanted) or self._row_by_row(*piece, wanted)

        if self.text.size < 1 << 20:
            yield from (block for block in map(parse, self._pieces()) if len(block.lines))
            return
        pending: deque[Future[Block]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for piece in self._pieces():
                pending.append(pool.submit(parse, piece))
                if len(pending) > _THREADS and len((block := pending.popleft().result()).lines):
                    yield block
            yield from (block for future in pending if len((block := future.result()).lines))

    def _pieces(self) -> Iterator[tuple[str, int]]:
        """Whole rows, between the header and any footer, with the number of their first line."""
        line, held, plain = self.structure.rows[0][0], "", plain_dialect(self.text.top)
        above = line - 1
        for chunk in self.text.chunks():
            if above:
                *passed, chunk = chunk.split("\n", above)
                above -= len(passed)
            chunk = plain(chunk)
            is_in_quotes = '"' in held and held.count('"') % 2 and len(held) < 4 * len(chunk)
            if held and not is_in_quotes and len(chunk) > 2000:  # a footer stays in one piece
                yield held, line
                line, held = line + held.count("\n"), ""
            held += chunk
        yield self._without_footer(held, line), line

    def _without_footer(self, piece: str, line: int) -> str:
        end = len(piece)
        for _ in range(_FOOTER_LINES):
            start = piece.rfind("\n", 0, max(end - 1, 0)) + 1
            last = piece[start:end].rstrip("\n")
            if not start or last.count('"') % 2 or len(last) > 1 << 16:
                break
            if not all(
                self.structure.body.is_footer(r) for _, r in split([last], self.structure.separator)
            ):
                break
            end = start
        if footer := piece[end:].strip(" \t\n" + self.structure.separator):
            line += piece.count("\n", 0, len(piece) - len(piece[end:].lstrip("\n")))
            place = f"{self._place(line)}: {footer.splitlines()[0][:40]!r}"
            self.text.request.remark("totals or text below the data are passed over", place)
        return piece[:end]

    def _regular(self, piece: str, line: int, wanted: Wanted) -> Block | None:
        """The block, if each line is a full row whose cells are plainly what their role needs."""
        data, separator, width = piece.encode(), self.structure.separator, self.structure.body.width
        types = {
            str(c.index): _CODED if c.cell_unit or c.cells[0].isalpha() else pa.float64()
            for c in wanted.numbers
        }
        types |= {str(column.index): pa.string() for column in wanted.time}
        types |= {str(column.index): _CODED for column in wanted.texts}
        types = {name: kind for name, kind in types.items() if int(name) < width}
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        lines = line + np.flatnonzero(np.diff(ends, prepend=-1) > 1)
        # Arrow's cost for each column outweighs its speed in a very wide table.
        if width > 20 * len(lines) or (b'"' in data and b' "' in data):  # Arrow keeps such quotes
            return None
        if separator == BLANKS and (data[:1] == b" " or b"\t" in data or b"  " in data):
            data = b"\n".join(b" ".join(row.split()) for row in data.split(b"\n"))
        batch = _arrow(data, separator, width, types, wanted.decimal)
        if batch is None or batch.num_rows != len(lines):
            return None
        plain = [name for name, kind in types.items() if kind == pa.float64()]
        numbers = np.empty((len(lines), 0))
        if plain:
            numbers = np.asarray(batch.select(plain).to_tensor(null_to_nan=True))
        is_full = numbers.size and np.isfinite(numbers).all()
        if not is_full and (np.isinf(numbers).any() or self._has_blank_row(data)):
            return None
        found: dict[int, Any] = {int(name): numbers[:, at] for at, name in enumerate(plain)}
        for name in types.keys() - plain:
            found[int(name)] = values = batch[name]
            if types[name] == _CODED:
                texts = values.dictionary.to_pylist()
                found[int(name)] = Coded(np.from_dlpack(values.indices), texts)
                if not plain and self.columns[int(name)].header in filter(None, texts):
                    return None  # perhaps the header again
        found |= {c.index: Coded(np.zeros(len(lines), int), [""]) for c in self.columns[width:]}
        return Block(lines, found, numbers if len(plain) == len(wanted.numbers) else None)

    def _has_blank_row(self, data: bytes) -> bool:
        """Whether some line holds nothing but separators and blanks."""
        nothing = f'[ \t"{re.escape(self.structure.separator)}]+\n'.encode()
        return bool(re.match(nothing, data) or re.search(b"\n" + nothing, data))

    def _row_by_row(self, piece: str, line: int, wanted: Wanted) -> Block:
        try:
            *rows, (last, end) = split([*piece.split("\n"), _END], self.structure.separator, line)
        except csv.Error as error:
            raise InputError(
                f"{self._place(line)} or below: a quotation mark is never closed ({error})"
            ) from None
        if end != [_END]:
            raise InputError(f"{self._place(last)}: a quotation mark is never closed")
        header, width = self.structure.header, self.structure.width
        if header and "_value" in header:  # InfluxDB starts each series with notes and the header
            rows = [(n, row) for n, row in rows if row != header and not row[0].startswith("#")]
        for number, row in rows:
            if len(row) != width:
                self._fit(number, row)
            if row == header and width > 1:
                raise InputError(
                    f"{self._place(number)}: the header comes again; is this two tables?"
                )
        used = [column.index for column in (*wanted.numbers, *wanted.texts, *wanted.time)]
        columns = list(zip(*(row for _, row in rows), strict=True)) or [()] * width
        lines = np.array([number for number, _ in rows], np.int64)
        return Block(lines, {index: columns[index] for index in used})

    def _fit(self, line: int, row: list[str]) -> None:
        """Gives a row the table's width, if it lacks only what other rows lack too."""
        lacking, width = self.columns[len(row) :], len(self.columns)
        if any(row[width:]):
            where = f"{self._place(line)}, column {width + 1}"
            advice = "a separator inside a cell not quoted"
        elif len(row) < self._fewest_cells:
            where, advice = f"{self._place(line)}, column {lacking[0].title}", "the file cut off"
        else:
            row[:] = row[:width] + [""] * len(lacking)
            return
        start = self.structure.separator.join(row)[:30]
        raise InputError(
            f"{where}: the row {start!r} has {len(row)} cells where the others have {width}; "
            f"is {advice}?"
        )

    @cached_property
    def _fewest_cells(self) -> int:
        """Last columns are optional if they are empty, or if a tenth of the rows lack them."""
        widths = sorted(len(row) for _, row in self.structure.rows)
        filled = max((column.index + 1 for column in self.columns if any(column.cells)), default=0)
        return min(widths[min(len(widths) // 10 + 1, len(widths) - 1)], filled)

    def _place(self, line: int) -> str:
        return f"{self.text.name}, line {line}"


def _arrow(
    data: bytes, separator: str, width: int, types: dict[str, Any], decimal: str | None
) -> Any:
    """A record batch, or None if Arrow refuses the text."""
    names = [str(column) for column in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=list(cells.MISSING),
                decimal_point=decimal or ".",
            ),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None
    return next(iter(table.combine_chunks().to_batches()), None)
