"""A sheet of a workbook, read as the text that it would be saved as."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

from amsapr.errors import InputError, listing
from amsapr.readers.files import check_archive, refusing_damage, unzipped
from amsapr.readers.names import matching
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.delimited import text_table
from amsapr.readers.tables.table import Table
from amsapr.readers.text import Text

_MOST_CELLS = 10**8


def read(source: Source, request: Request) -> Table:
    with unzipped(source.origin) as path, refusing_damage(source.name, "workbook"):
        check_archive(path)
        _check_extent(path, source.name)
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False)
                for name in book.sheet_names
            }
            name = _chosen(sheets, source.name, request)
            rows = sheets[name].to_python(skip_empty_area=False)
    margin = sheets[name].start[1] if sheets[name].start else 0  # type: ignore[index]
    is_dated = [
        any(hasattr(v, "hour") and hasattr(v, "day") for v in column)
        for column in zip(*rows[:200], strict=True)
    ]
    saved = io.StringIO()
    texts = (map(_text, row[margin:], is_dated[margin:]) for row in rows)
    csv.writer(saved, delimiter="\t", lineterminator="\n").writerows(texts)
    as_saved = replace(request, options=replace(request.options, separator="\t"))
    text = Text(saved.getvalue(), source.name + f", sheet {name!r}" * (len(sheets) > 1), as_saved)
    return replace(text_table(text), request=request, row_word="row")


def _chosen(sheets: dict[str, Any], file: str, request: Request) -> str:
    """The one that `sheet` names, else the only one of any size."""
    names, wanted = list(sheets), request.options.sheet
    if wanted:
        request.use("sheet")
        if not (found := matching(wanted, names)):
            raise InputError(f"{file} has no sheet {wanted!r}; it has {listing(names)}")
        return names[found[0]]
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    large = [name for name in names if 10 * sizes[name] >= max(sizes.values())]
    if len(large) > 1:
        raise InputError(f"{file} has data on the sheets {listing(large)}; name one with `sheet`")
    if others := [name for name in names if sizes[name] and name not in large]:
        request.remark(
            f"only the sheet {large[0]!r} is read; see `sheet`", f"not {listing(others)} of {file}"
        )
    return large[0]


def _check_extent(path: Path, name: str) -> None:
    """The library holds every cell up to the last one, so one far corner would fill the memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            cells = _ods_cells if member == "content.xml" else _xlsx_cells
            if member.endswith(".xml") and cells(archive.read(member)) > _MOST_CELLS:
                raise InputError(f"{name} has more cells than the limit, {_MOST_CELLS:,}")


def _xlsx_cells(content: bytes) -> int:
    names = set(re.findall(rb" r=[\"']([A-Z]+)", content))
    numbers = (sum(26**n * (letter - 64) for n, letter in enumerate(name[::-1])) for name in names)
    columns = max(numbers, default=0)
    rows = re.findall(rb" r=[\"'][A-Z]*(\d+)", content) if columns > 50 else []
    return columns * max(map(int, rows), default=0)


def _ods_cells(content: bytes) -> int:
    """Rows and cells may say that they repeat. Those after the last value take no room."""
    cells = 0
    for sheet in content.split(b"</table:table>"):
        rows = sheet.split(b"<table:table-row")
        width = max(_repeated(row, b"cell", b"columns") for row in rows)
        cells += width * _repeated(sheet, b"row", b"rows")
    return cells


def _repeated(xml: bytes, tag: bytes, axis: bytes) -> int:
    filled = xml[: xml.find(b">", xml.rfind(b"value-type"))] if b"value-type" in xml else b""
    repeats = re.findall(rb"number-%s-repeated\W+(\d+)" % axis, filled)
    return filled.count(b"<table:table-" + tag) + sum(map(int, repeats))


def _text(value: Any, has_times: bool) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if has_times and hasattr(value, "day") and not hasattr(value, "hour"):
        return f"{value} 00:00:00"  # midnight comes as a bare date
    return str(value).replace("\n", " ").replace("\r", " ")
