"""Of many small recordings, one that starts like the last is read by the same first rows."""

import copy
from dataclasses import dataclass

from amsapr.readers.tables.column import Column
from amsapr.readers.tables.delimited import text_table
from amsapr.readers.tables.rows import split
from amsapr.readers.tables.structure import Structure
from amsapr.readers.tables.table import Table
from amsapr.readers.text import Text


@dataclass(frozen=True)
class Precedent:
    """`above` are the lines above the data."""

    above: list[str]
    structure: Structure
    columns: list[Column]

    def table(self, text: Text) -> Table | None:
        structure, count = self.structure, len(self.above)
        first = split(text.top[count : count + 1], structure.separator)
        if text.top[:count] != self.above or not first or not structure.body.fits(first[0][1]):
            return None
        # The first rows show the decimal mark, so they must be the file's own if it may vary.
        if len(first[0][1]) != structure.body.width or "," in "".join(
            first[0][1] + structure.rows[0][1]
        ):
            return None
        columns = list(map(copy.copy, self.columns))
        for column in columns:
            column.role = column.why = ""
        return text_table(text, structure, columns)
