"""A Parquet file, or the folder of parts that Spark writes."""

import pyarrow.parquet

from amsapr.readers.files import check_expansion, refusing_damage, unzipped
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.frames import frame_table
from amsapr.readers.tables.table import Table


def read(source: Source, request: Request) -> Table:
    with unzipped(source.origin) as path, refusing_damage(source.name, "Parquet"):
        for part in path.rglob("*.parquet") if path.is_dir() else [path]:
            about = pyarrow.parquet.read_metadata(part)
            # A column of one value takes almost no room, so a byte a cell is all that is counted.
            check_expansion(part, about.num_rows * about.num_columns, part.stat().st_size)
        frame = pyarrow.parquet.read_table(path).to_pandas()
    return frame_table(source.name, frame, request)
