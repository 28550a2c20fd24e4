"""The rows of a table in text, which Arrow parses a piece at a time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from amsapr.errors import InputError
from amsapr.readers.tables.cells import MISSING
from amsapr.readers.tables.coded import Coded
from amsapr.readers.tables.column import Column
from amsapr.readers.tables.separator import BLANKS, split_rows
from amsapr.readers.tables.structure import Structure
from amsapr.readers.tables.table import Block
from amsapr.readers.text import Text

_FOOTER_LINES = 30
_TYPES = {
    "number": pa.float64(),
    "stamp": pa.timestamp("us"),
    "time": pa.string(),
    "text": pa.dictionary(pa.int32(), pa.string()),
}
_AS_TEXT = {"number": "text", "stamp": "time"}


@dataclass
class Parser:
    """`dialect` rewrites any part of the text as ordinary CSV, line for line."""

    text: Text
    dialect: Callable[[str], str]
    structure: Structure
    columns: list[Column]

    def blocks(self, wanted: dict[int, str], decimal: str | None) -> Iterator[Block]:
        for piece, line in self._pieces():
            data = self._regular(piece, line)
            if not data.strip(b"\n"):
                continue
            try:
                yield self._block(data, line, wanted, decimal)
            except (pa.ArrowInvalid, pa.ArrowTypeError):  # a spelling that Arrow does not know
                as_text = {index: _AS_TEXT.get(kind, kind) for index, kind in wanted.items()}
                yield self._block(data, line, as_text, decimal)

    def _pieces(self) -> Iterator[tuple[str, int]]:
        """Whole rows, between the header and any footer, with the number of their first line."""
        line, held = next(iter(self.structure.rows)), ""
        above = line - 1
        for chunk in self.text.chunks():
            *passed, chunk = self.dialect(chunk).split("\n", above)
            above -= len(passed)
            is_in_quotes = '"' in held and held.count('"') % 2 and len(held) < 4 * len(chunk)
            if held and not is_in_quotes and len(chunk) > 2000:  # a footer stays in one piece
                yield held, line
                line, held = line + _line_count(held.encode()), ""
            held += chunk
        yield self._without_footer(held, line), line

    def _without_footer(self, piece: str, line: int) -> str:
        lines, structure = piece.rsplit("\n", _FOOTER_LINES), self.structure
        footer = ""
        while len(lines) > 1 and not lines[-1].count('"') % 2 and len(lines[-1]) < 1 << 16:
            rows = split_rows(lines[-1:], structure.separator).values()
            if not all(map(structure.body.is_footer, rows)):
                break
            if rows:
                footer, offset = lines[-1], len(lines) - 1
            lines.pop()
        if footer:
            place = self._place(line + lines[0].count("\n") + offset)
            oddity = "totals or text below the data are passed over"
            self.text.request.remark(oddity, f"{place}: {footer[:40]!r}")
        return "\n".join([*lines, ""])

    def _regular(self, piece: str, line: int) -> bytes:
        """Without the blanks that Arrow would keep, and with blank rows as empty lines."""
        structure, separator = self.structure, self.structure.separator
        piece = "\n" + piece
        if structure.header_line and len(self.columns) > 1:
            *above, header = (
                f"\n{self.dialect(top)}\n" for top in self.text.top[: structure.header_line]
            )
            # A terminal repeats its headings on each page, and InfluxDB for each series.
            if (separator == BLANKS or "_value" in header) and header in piece:
                self.text.request.remark("headings that come again are passed over", self.text.name)
                piece = re.sub(r"\n#.*", "\n", piece)
                for heading in [*above, header]:
                    piece = piece.replace(heading, "\n\n")
            if (again := piece.find(header)) >= 0:
                place = self._place(line + piece.count("\n", 0, again))
                raise InputError(
                    f"{place}: the header comes again; remove it, or split the file there"
                )
        if separator == BLANKS and any(run in piece for run in ("  ", "\t", " \n", "\n ")):
            piece = "\n".join(" ".join(row.split()) for row in piece.split("\n"))
        if self._lacking:
            piece = "\n" + piece[1:].replace("\n", separator * self._lacking + "\n")
        data = piece.encode()
        if b'"' in data and b' "' in data:
            data = self._quoted.sub(rb"\1\2", data)
        nothing = f'[ \t{re.escape(separator)}]|""' if len(self.columns) > 1 else "[ \t]"
        return re.sub(f"\n(?:{nothing})++(?=\n)".encode(), b"\n", data)[1:]

    def _block(self, data: bytes, line: int, wanted: dict[int, str], decimal: str | None) -> Block:
        batch, misfits = self._parsed(data, wanted, decimal)
        lines = self._first_lines(data, line, batch.num_rows + len(misfits))
        if misfits:
            texts = data.split(b"\n")
            for row in misfits:
                first = lines[row.number - 1]
                last = first - line + row.text.count("\n")
                texts[last] = self._fitted(texts[last], row, first)
            batch, _ = self._parsed(b"\n".join(texts), wanted, decimal)
        batch = batch.combine_chunks().to_batches()[0]
        cells: dict[int, Any] = dict(zip(wanted, batch.columns, strict=False))
        if numbers := [index for index, kind in wanted.items() if kind == "number"]:
            tensor = batch.select(list(map(str, numbers))).to_tensor(True, row_major=False)
            cells.update(zip(numbers, np.asarray(tensor).T, strict=True))
        for index, column in cells.items():
            if wanted[index] == "text":
                cells[index] = Coded(np.from_dlpack(column.indices), column.dictionary.to_pylist())
            elif wanted[index] == "stamp":
                cells[index] = np.from_dlpack(column.view(pa.int64())).view("M8[us]")
        return lines, cells

    def _parsed(self, data: bytes, wanted: dict[int, str], decimal: str | None) -> tuple[Any, list]:
        """The rows that have the table's width, and an account of each of the others."""
        misfits = []

        def set_aside(row: Any) -> str:
            misfits.append(row)
            return "skip"

        names = [str(column.index) for column in self.columns]
        types = {str(index): _TYPES[kind] for index, kind in wanted.items()}
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=self.structure.separator, invalid_row_handler=set_aside),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=list(MISSING),
                decimal_point=decimal or ".",
            ),
        )
        return table, misfits

    def _first_lines(self, data: bytes, line: int, rows: int) -> np.ndarray:
        """The line that each row starts on. A quoted cell may run over several."""
        if b'"' not in data and _line_count(data) == rows:
            return line + np.arange(rows)
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        is_first = np.diff(ends, prepend=-1) > 1
        last_line = data.rfind(b"\n", 0, ends[is_first][-1])
        for cell in self._quoted.finditer(data, last_line + 1 if is_first.sum() == rows else 0):
            if b"\n" in cell[2]:
                first, last = np.searchsorted(ends, cell.span(2))
                if not cell[3]:
                    place = self._place(line + first)
                    raise InputError(f"{place}: a quotation mark is never closed")
                is_first[first + 1 : last + 1] = False
        return line + np.flatnonzero(is_first)

    def _fitted(self, text: bytes, row: Any, line: int) -> bytes:
        """The end of a row, at the table's width, if it lacks only what other rows lack too."""
        separator, width = self.structure.separator, len(self.columns)
        count, spare = row.actual_columns - self._lacking, row.actual_columns - width
        if spare > 0:
            end = f'(?:{re.escape(separator)} *(?:"")?){{{spare}}}$'
            if empty := re.search(end.encode(), text):
                return text[: empty.start()]
            column, advice = str(width + 1), "a separator inside a cell not quoted"
        elif count >= self._fewest_cells:
            return text + separator.encode() * -spare
        else:
            column, advice = self.columns[count].title, "the file cut off"
        more = " If the table starts further down, set `skip`" * (line in self.structure.rows)
        raise InputError(
            f"{self._place(line)}, column {column}: the row {row.text[:30]!r} has {count} cells "
            f"where the others have {width}; is {advice}?{more}"
        )

    @cached_property
    def _lacking(self) -> int:
        """How many last columns most rows lack."""
        return 0 if self.structure.is_ragged else len(self.columns) - self.structure.body.width

    @cached_property
    def _fewest_cells(self) -> int:
        """Last columns are optional if they are empty, or if a tenth of the rows lack them."""
        if self.structure.is_ragged:
            return 1
        widths = sorted(map(len, self.structure.rows.values()))
        filled = max((column.index + 1 for column in self.columns if any(column.cells)), default=0)
        return min(widths[min(len(widths) // 10 + 1, len(widths) - 1)], filled)

    @cached_property
    def _quoted(self) -> re.Pattern[bytes]:
        """What comes before a quoted cell, the cell, and its closing mark."""
        separator = re.escape(self.structure.separator)
        return re.compile(f'(?m)(^|{separator}) *("(?:[^"]++|"")*+("?))'.encode())

    def _place(self, line: int) -> str:
        return f"{self.text.name}, line {line}"


def _line_count(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # `count` is slower
