"""Annotations in a table: a row per text and concept, or numbered columns of concepts."""

from evalgraph.options.reading import COLUMN_OPTIONS
from evalgraph.readers.fields.model import Fields
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.shapes.tabular import fields_of, table_of_rows
from evalgraph.readers.tables.files import format_name


def fields(label: str, files: list[FileToRead]) -> list[Fields]:
    grids = ((given, given.grid()) for given in files)
    return [
        fields_of(label, format_name(given.file, grid, given.options), [(table_of_rows(grid, given.options), None)])
        for given, grid in grids
    ]


FORMAT = Format(
    ("table", "csv", "tsv", "xlsx"),
    "[Tables](#tables-and-records)",
    suffixes=("csv", "tsv", "tab", "txt", "xls", "xlsx", "xlsm", "ods"),
    options=("sheet", *COLUMN_OPTIONS),
    fields=fields,
)
