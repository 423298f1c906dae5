"""The texts' titles, words and groups, from a table or from .txt files."""

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.files import InputFile
from evalgraph.readers.names import stem
from evalgraph.readers.rows import TEXT_FIELDS
from evalgraph.readers.tables.grid import Grid
from evalgraph.readers.tables.header import (
    TEXT_ID_NAMES,
    TEXT_NAMES,
    Table,
    fold,
    read_ids,
    table_of,
    without_remarks,
)

_ID_NAMES = [*TEXT_ID_NAMES, "id", "identifier", "uri", "iri", *TEXT_NAMES]
_BODY_NAMES = ["body", "text", "fulltext", "content", "abstract", "doctext", "document", "description"]


def read_text_files(files: list[InputFile]) -> pl.DataFrame:
    """Each file is a text, named after it."""
    return pl.DataFrame([(stem(file.name), "body", file.text()) for file in files], TEXT_FIELDS, orient="row")


def _field_names(table: Table, id_column: str) -> dict[str, str]:
    columns = [column for column in table.rows.columns[1:] if column != id_column and table.rows[column].count()]
    if not table.names:
        usual = ["body"] if len(columns) == 1 else ["title", "body"]
        return {c: usual[n] if n < len(usual) else table.name(c) for n, c in enumerate(columns)}
    fields = {column: table.name(column) for column in columns}
    title = table.find(["title"]) or next((c for c, name in fields.items() if "title" in fold(name)), None)
    body = table.find(_BODY_NAMES, [id_column])
    return {
        column: "body" if column == body else "title" if column == title else name for column, name in fields.items()
    }


def read_text_table(grid: Grid, options: ReadingOptions) -> pl.DataFrame:
    choice = options.text_column
    named = [fold(choice)] if choice and not choice.isdecimal() else []
    table = table_of(grid, {*named, *_ID_NAMES, *_BODY_NAMES, "title"}, bool(named))
    id_column = table.chosen(choice, "--text-column") if choice else table.find(_ID_NAMES)
    if id_column is None and table.names:
        raise grid.error(f"none of its columns ({table.describe()}) is known as the id; use --text-column.")
    id_column = id_column or "0"
    rows = without_remarks(grid, table.rows, id_column)
    ids = read_ids(grid, rows, id_column)
    if ids.has_nulls():
        raise grid.error("the text has no id; fill it in on every row.", rows["line"].filter(ids.is_null())[0])
    fields = _field_names(table, id_column)
    if not fields or rows.is_empty():
        raise grid.error("it says nothing about any text; give an id and a title, body or group in each row.")
    return pl.concat(
        pl.DataFrame({"text": ids, "field": field, "value": rows[column]}) for column, field in fields.items()
    ).drop_nulls("value")
