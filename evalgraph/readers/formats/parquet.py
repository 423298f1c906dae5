"""Parquet: a table, or records where its columns are nested."""

from evalgraph.options.reading import COLUMN_OPTIONS
from evalgraph.readers.fields.model import Fields
from evalgraph.readers.fields.tabular import fields_of
from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.formats.records import fields_of_records
from evalgraph.readers.tables.files import read_parquet, table_format
from evalgraph.readers.tables.grid import grid_of_frame
from evalgraph.readers.tables.header import below_header


def fields(label: str, files: list[Input]) -> list[Fields]:
    frames = [(given, read_parquet(given.file)) for given in files]
    if any(dtype.is_nested() for _, frame in frames for dtype in frame.dtypes):
        records = [
            (given.file.label, number, given.text, record)
            for given, frame in frames
            for number, record in enumerate(frame.to_dicts(), 1)
        ]
        return [fields_of_records(label, "parquet", records, files[0].options, by_text=False)]
    tables = [(below_header(grid_of_frame(given.file.label, frame), 0), given.text) for given, frame in frames]
    return [fields_of(label, "parquet", tables)]


FORMAT = Format(
    ("parquet",),
    "A table, or records",
    recognises=lambda given: table_format(given.file, given.options) == "parquet",
    suffixes=("parquet",),
    options=COLUMN_OPTIONS,
    fields=fields,
)
