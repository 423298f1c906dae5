"""Annotations in a table: a row per text and concept, or numbered columns of concepts."""

from evalgraph.options.reading import COLUMN_OPTIONS
from evalgraph.readers.fields.model import Fields
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.shapes.empty_rows import with_empty_rows
from evalgraph.readers.shapes.tabular import fields_of, table_of_rows
from evalgraph.readers.shapes.trimmings import only_data
from evalgraph.readers.tables.files import format_name


def _of_file(label: str, given: FileToRead) -> Fields:
    grid, options = given.grid(), given.options
    table = with_empty_rows(only_data(table_of_rows(grid, options)), options)
    return fields_of(label, format_name(given.file, grid, options), [(table, None)])


def fields(label: str, files: list[FileToRead]) -> list[Fields]:
    return [_of_file(label, given) for given in files]


FORMAT = Format(
    ("table", "csv", "tsv", "xlsx"),
    "[Tables](#tables-and-records)",
    suffixes=("csv", "tsv", "tab", "txt", "xls", "xlsx", "xlsm", "ods"),
    options=("sheet", *COLUMN_OPTIONS),
    fields=fields,
)
