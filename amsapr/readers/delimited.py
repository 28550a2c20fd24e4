"""Tables in text files, read a block at a time.

Arrow parses a block that is regular. Any other block is gone through row by row, which copes
with blank rows and odd spellings, or else names the line and the column at fault.
"""

import csv
import itertools
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from amsapr.errors import InputError
from amsapr.readers import cells
from amsapr.readers.buffer import Buffer
from amsapr.readers.clock import Clock
from amsapr.readers.request import Request
from amsapr.readers.sniff import Head, sniff, split
from amsapr.readers.table import Coded, Columns, Table
from amsapr.readers.text import open_text

BLOCK_CHARACTERS = 1 << 22
_HEAD_LINES, _HEAD_CHARACTERS, _FEWEST_HEAD_LINES = 200, 1 << 17, 12
_THREADS = min(os.cpu_count() or 1, 4)
_END = "\uffff"  # a row after the last, which an unclosed quote swallows
_CODED = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class _Wanted:
    numbers: Sequence[int]
    texts: Sequence[int]
    time: Sequence[int]
    decimal: str | None


@dataclass(frozen=True)
class _Piece:
    """Whole lines of the file, in UTF-8."""

    data: bytes
    first_line: int
    lines: int


@dataclass(frozen=True)
class _Block:
    numbers: np.ndarray
    texts: list[Coded]
    time: pa.Array | list[str] | None
    lines: np.ndarray


def read_head(path: Path, request: Request) -> Head:
    lines: list[str] = []
    with open_text(path) as file:
        size = 0
        for line in itertools.islice(file, _HEAD_LINES):
            lines.append(line)
            size += len(line)
            if size > _HEAD_CHARACTERS and len(lines) >= _FEWEST_HEAD_LINES:
                break
    options = request.options
    roles = (options.label, options.case, options.time, options.sequence, options.activity)
    names = {cells.key(name) for name in (*roles, *options.channels) if name}
    separator = {"\\t": "\t", "tab": "\t"}.get(options.separator or "", options.separator)
    if separator and len(separator) != 1:
        raise InputError(f"`separator` must be one character or 'tab', got {separator!r}")
    try:
        head = sniff(lines, separator, options.header, names)
    except csv.Error as error:
        raise InputError(f"{path}: a quotation mark is never closed ({error})") from None
    if not head.rows:
        raise InputError(f"{path} has no rows of data")
    return head


class TextTable(Table):
    def __init__(self, path: Path, head: Head, request: Request) -> None:
        self._path, self._head = path, head
        padded = (row[: head.width] + [""] * (head.width - len(row)) for row in head.rows)
        header = head.header and list(map(cells.tidy, head.header[: head.width]))
        super().__init__(str(path), header, list(zip(*padded, strict=True)), request)

    def load(
        self,
        *,
        numbers: Sequence[int] = (),
        texts: Iterable[int | None] = (),
        time: Sequence[int] = (),
    ) -> Columns:
        if self._head.titles:
            example = f"{self.name}: {self._head.titles[0][:60]!r}"
            self.request.remark("text above the data is passed over", example)
        coded = sorted({column for column in texts if column is not None})
        wanted = _Wanted(numbers, coded, time, self._decimal([*numbers, *time]))
        values, lines, codes = Buffer(), Buffer(), [Buffer() for _ in coded]
        seen: list[dict[str, int]] = [{} for _ in coded]
        clock = Clock(self.names[time[0]] if time else "", wanted.decimal, self.request)
        for block in self._blocks(wanted):
            values.append(block.numbers)
            lines.append(block.lines)
            for text, known, buffer in zip(block.texts, seen, codes, strict=True):
                recoded = [known.setdefault(cells.tidy(value), len(known)) for value in text.values]
                buffer.append(np.array(recoded, np.int32)[text.codes])
            if block.time is not None:
                clock.add(block.time, lambda row, at=block.lines: self.place(at[row], time[0]))  # type: ignore[misc]
        found = zip(coded, codes, seen, strict=True)
        return Columns(
            values.array(),
            {column: Coded(buffer.array(), list(known)) for column, buffer, known in found},
            clock.times() if time else None,
            lines.array(),
            clock.zone,
        )

    def _decimal(self, columns: Sequence[int]) -> str | None:
        numeric = (self.head[c] for c in columns[:100] if self.kind(c) == "number")
        found = list(itertools.chain.from_iterable(numeric))
        return self.request.options.decimal or cells.decimal_mark(found, self.name)

    def _blocks(self, wanted: _Wanted) -> Iterator[_Block]:
        def parse(piece: _Piece) -> _Block:
            return self._regular(piece, wanted) or self._row_by_row(piece, wanted)

        is_small = self._path.stat().st_size < BLOCK_CHARACTERS // 4
        blocks = map(parse, self._pieces()) if is_small else _ahead(parse, self._pieces())
        return (block for block in blocks if len(block.lines))

    def _pieces(self) -> Iterator[_Piece]:
        line = self._head.first_line
        with open_text(self._path) as file:
            for _ in range(line - 1):
                file.readline()
            while text := file.read(BLOCK_CHARACTERS) + file.readline():
                if '"' in text and text.count('"') % 2:  # the block ends inside quotes
                    text += _to_closing_quote(file)
                data = text.encode()
                ends = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                yield _Piece(data, line, ends + (text[-1] != "\n"))
                line += ends

    def _regular(self, piece: _Piece, wanted: _Wanted) -> _Block | None:
        """The block, if each line is a full row whose cells are plainly what their role needs."""
        types = {str(column): pa.float64() for column in wanted.numbers}
        types |= {str(column): _CODED for column in wanted.texts}
        types |= {str(column): pa.string() for column in wanted.time[:1]}
        has_one_role_each = len(types) == len([*wanted.numbers, *wanted.texts, *wanted.time])
        # Arrow's cost for each column outweighs its speed in a very wide table.
        if self.width > 20 * piece.lines or not has_one_role_each:
            return None
        batch = self._arrow(piece.data, types, wanted.decimal)
        if batch is None or batch.num_rows != piece.lines:
            return None
        numbers = np.empty((piece.lines, 0))
        if wanted.numbers:
            chosen = batch.select([str(column) for column in wanted.numbers])
            numbers = np.asarray(chosen.to_tensor(null_to_nan=True))
        is_full = numbers.size and np.isfinite(numbers).all()
        if not is_full and (np.isinf(numbers).any() or self._has_blank_row(piece.data)):
            return None
        if wanted.texts and b'"' in piece.data and b' "' in piece.data:  # Arrow keeps these quotes
            return None
        coded = (batch[str(column)] for column in wanted.texts)
        texts = [Coded(np.from_dlpack(c.indices), c.dictionary.to_pylist()) for c in coded]
        time = batch[str(wanted.time[0])] if wanted.time else None
        return _Block(numbers, texts, time, piece.first_line + np.arange(piece.lines))

    def _arrow(self, data: bytes, types: dict[str, Any], decimal: str | None) -> Any:
        """A record batch, or None if Arrow refuses the text."""
        separator = self._head.separator
        if separator == " " and (data[:1] == b" " or b"\t" in data or b"  " in data):
            data = b"\n".join(b" ".join(row.split()) for row in data.split(b"\n"))
        names = [str(column) for column in range(self.width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(data) + 1
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, quote_char=separator != " " and '"'),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=list(cells.MISSING),
                    decimal_point=decimal or ".",
                ),
            )
        except pa.ArrowInvalid:
            return None
        return next(iter(table.combine_chunks().to_batches()), None)

    def _has_blank_row(self, data: bytes) -> bool:
        """Whether some line holds nothing but separators and blanks."""
        nothing = f'[ \t"{re.escape(self._head.separator)}]+(\n|$)'.encode()
        return bool(re.match(nothing, data) or re.search(b"\n" + nothing, data))

    def _row_by_row(self, piece: _Piece, wanted: _Wanted) -> _Block:
        text, first_line = piece.data.decode(), piece.first_line
        try:
            texts = [line + "\n" for line in text.split("\n")]
            *numbered, (last, end) = split([*texts, _END], self._head.separator, first_line)
        except csv.Error as error:
            raise InputError(
                f"{self.place(first_line)} or below: a quotation mark is never closed ({error})"
            ) from None
        if end != [_END]:
            raise InputError(f"{self.place(last)}: a quotation mark is never closed")
        numbers = np.empty((len(numbered), len(wanted.numbers)))
        for index, (line, row) in enumerate(numbered):
            if len(row) != self.width:
                self._check_width(line, row)
            numbers[index] = cells.row_of_numbers(
                [row[column] for column in wanted.numbers],
                wanted.decimal,
                lambda at, line=line: self.place(line, wanted.numbers[at]),  # type: ignore[misc]
            )
        rows = np.arange(len(numbered))
        coded = [Coded(rows, [row[column] for _, row in numbered]) for column in wanted.texts]
        time = None
        if wanted.time:
            time = [" ".join(row[column] for column in wanted.time) for _, row in numbered]
        return _Block(numbers, coded, time, np.array([line for line, _ in numbered], np.int64))

    def _check_width(self, line: int, row: list[str]) -> None:
        """Pads a row that only lacks empty columns at the end, and refuses any other misfit."""
        if len(row) > self.width and not any(row[self.width :]):
            return
        lacking = range(len(row), self.width)
        if lacking and not any(
            any(self.head[c]) or (self.has_header and self.names[c]) for c in lacking
        ):
            row += [""] * len(lacking)
            return
        place = (
            self.place(line, len(row))
            if lacking
            else f"{self.place(line)}, column {self.width + 1}"
        )
        start = self._head.separator.join(row)[:30]
        raise InputError(
            f"{place}: the row {start!r} has {len(row)} cells where the others have {self.width}; "
            + ("is the file cut off?" if lacking else "is a separator inside a cell not quoted?")
        )


def _ahead(parse: Callable[[_Piece], _Block], pieces: Iterable[_Piece]) -> Iterator[_Block]:
    """`map` in threads, a few pieces ahead. Arrow parses without the interpreter's lock."""
    pending: deque[Future[_Block]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for piece in pieces:
            pending.append(pool.submit(parse, piece))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def _to_closing_quote(lines: Iterable[str]) -> str:
    taken = []
    for line in itertools.islice(lines, 1000):
        taken.append(line)
        if line.count('"') % 2:
            break
    return "".join(taken)
