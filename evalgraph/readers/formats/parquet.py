"""Parquet: a table, or records where its columns are nested."""

from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.formats.records import read_records
from evalgraph.readers.formats.table import read_table
from evalgraph.readers.rows import Annotations
from evalgraph.readers.tables.files import read_parquet, table_format
from evalgraph.readers.tables.grid import grid_of_frame


def read(given: Input) -> Annotations:
    frame, label = read_parquet(given.file), given.file.label
    if any(dtype.is_nested() for dtype in frame.dtypes):
        return read_records(label, list(enumerate(frame.to_dicts(), 1)), given.options, given.role)
    return read_table(grid_of_frame(label, frame), given.options, given.role)


FORMAT = Format(
    ("parquet",),
    "A table, or records",
    read,
    lambda given: table_format(given.file, given.options) == "parquet",
    suffixes=("parquet",),
    options=("text_column", "concept_column", "score_column"),
)
