"""The texts' titles, words and groups, from a table or from .txt files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from evalgraph.errors import InputError
from evalgraph.options.reading import JOINER, ReadingOptions
from evalgraph.readers.fields.names import TEXT_ID_NAMES, TEXT_OR_SUBJECT_NAMES
from evalgraph.readers.files import InputFile, encoding_of, files_in, paths_of, without_oversized
from evalgraph.readers.inputs import Checksums, checksums, expand, name_of, one_name_each
from evalgraph.readers.names import stem
from evalgraph.readers.option_use import refuse_unobeyed
from evalgraph.readers.rows import storable
from evalgraph.readers.syntax.json_file import as_list, looks_like_json, read_json
from evalgraph.readers.tables.files import format_name, read_grid
from evalgraph.readers.tables.frames import frame_grid
from evalgraph.readers.tables.grid import Grid, grid_of_rows, refuse_too_wide
from evalgraph.readers.tables.header import HeadedGrid, fold, table_of, without_remarks
from evalgraph.readers.tables.ids import read_ids
from evalgraph.reading import FILE_NAME, TEXT_FIELDS, Reading, Use

_FORMATS = ("table", "csv", "tsv", "xlsx", "parquet", "json", "jsonl")
_ID_NAMES = [*TEXT_ID_NAMES, "id", "identifier", "uri", "iri", *TEXT_OR_SUBJECT_NAMES]
_BODY_NAMES = ["body", "text", "fulltext", "content", "abstract", "doctext", "document", "description"]


@dataclass(frozen=True)
class NamedTexts:
    name: str
    label: str
    fields: pl.DataFrame
    files: Checksums
    reading: Reading
    paths: tuple[str, ...] = ()


def _field_names(table: HeadedGrid, id_column: str) -> dict[str, str]:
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


def _of_table(grid: Grid, options: ReadingOptions, format_name: str) -> tuple[pl.DataFrame, Reading]:
    choice = options.text_column
    *outer, choice = [choice] if not choice or choice in grid.row(0) else choice.split(JOINER)
    named = [fold(choice)] if choice and not choice.isdecimal() else []
    table = table_of(grid, {*named, *_ID_NAMES, *_BODY_NAMES, "title"}, bool(named))
    id_column = table.chosen(choice, "--text-column") if choice else table.find(_ID_NAMES)
    if id_column is None and table.names:
        raise grid.error(f"none of its columns ({table.describe()}) is known as the id; use --text-column.")
    id_column = id_column or "0"
    rows = without_remarks(grid, table.rows, id_column)
    ids = read_ids(grid, rows, id_column)
    for name in reversed(outer):
        ids = rows[table.chosen(name or "", "--text-column")] + JOINER + ids
    if ids.has_nulls():
        raise grid.error("the text has no id; fill it in on every row.", rows["line"].filter(ids.is_null())[0])
    fields = _field_names(table, id_column)
    if not fields or rows.is_empty():
        raise grid.error("it says nothing about any text; give an id and a title, body or group in each row.")
    rows = rows.with_columns(grid.with_indents(column, rows[column]) for column in fields if fields[column] == "body")
    found = pl.concat(
        pl.DataFrame({"text": ids, "field": field, "value": rows[column]}) for column, field in fields.items()
    ).drop_nulls("value")
    uses = [Use("text", options.text_column if outer else table.option_name(id_column), ids[0])]
    uses += (
        Use(role if role in ("title", "body") else "group", table.option_name(column), None, False)
        for column, role in fields.items()
    )
    return found, Reading(format_name, tuple(uses), sheet=grid.sheet)


def _records_in(value: object) -> list[Any]:
    """Return the records of a file's one value: a list of them, a single one, or a mapping by text id."""
    if not isinstance(value, dict):
        return as_list(value)
    keys, words = set(map(fold, value)), {"title", *_BODY_NAMES}
    if keys & words and (keys - words) & set(_ID_NAMES):
        return [value]
    return [{"id": text, "body": body} for text, body in value.items()]


def _of_records(file: InputFile) -> Grid:
    """Read JSON into a grid. It holds records, or maps each text id to its body."""
    values = [
        (line, record)
        for line, value in read_json(file)
        for record in (_records_in(value) if line is None else as_list(value))
    ]
    if not all(isinstance(record, dict) for _, record in values):
        raise file.error("it must hold records, or map each id to its words; check the format.")
    names = list(dict.fromkeys(name for _, record in values for name in record))
    refuse_too_wide(file.label, len(names))

    def cell(value: object) -> str | None:
        if value is None or isinstance(value, list | dict):
            return None
        return storable(str(value).removesuffix(".0") if isinstance(value, float) else str(value))

    rows = [list(map(cell, names)), *([cell(record.get(name)) for name in names] for _, record in values)]
    return replace(grid_of_rows(file.label, rows, [0, *(line or 0 for line, _ in values)]), has_header=True)


def _of_file(file: InputFile, options: ReadingOptions) -> tuple[pl.DataFrame, Reading]:
    name = options.input_format
    if name not in (None, *_FORMATS):
        raise file.error(f"{name!r} is no format for texts; choose one of {', '.join(_FORMATS)}.")
    if name in ("json", "jsonl") or (not name and looks_like_json(file)):
        return _of_table(_of_records(file), options, "json")
    grid = read_grid(file, options)
    return _of_table(grid, options, format_name(file, grid, options))


def _of_files(
    name: str, label: str, files: list[InputFile], are_plain: bool, options: ReadingOptions, whole: str
) -> NamedTexts:
    if are_plain:
        plain = [file for file in files if file.suffix == "txt"]
        fields = pl.DataFrame([(stem(file.name), "body", file.text()) for file in plain], TEXT_FIELDS, orient="row")
        reading, obeyed = Reading("plain text", (Use("text", FILE_NAME, fields["text"][0], False),)), set()
    else:
        tables, readings = zip(*(_of_file(file, options) for file in files), strict=True)
        fields, reading, obeyed = pl.concat(tables), readings[0], {"input_format", "text_column"}
    reading = replace(reading, encoding=encoding_of(files))
    refuse_unobeyed(options, obeyed, label, reading)
    return NamedTexts(name, label, fields, checksums(without_oversized(files), whole), reading, paths_of(files))


def _of_object(item: object, name: str, options: ReadingOptions) -> NamedTexts:
    label = f"the {type(item).__name__} of texts"
    if isinstance(item, Mapping):
        rows = [(str(text).strip(), "body", str(body)) for text, body in item.items()]
        fields, reading = pl.DataFrame(rows, TEXT_FIELDS, orient="row"), Reading("a mapping")
    elif grid := frame_grid(label, item):
        fields, reading = _of_table(grid, options, "a data frame")
    else:
        raise InputError(f"Texts cannot be read from {label}; pass a path, mapping or data frame.")
    refuse_unobeyed(options, {"text_column"} if reading.uses else set(), label, reading)
    return NamedTexts(name, label, fields, (), reading)


def read_texts(inputs: object, name: str | None, options: ReadingOptions) -> Iterator[NamedTexts]:
    items = expand(inputs)
    loose = [item for item in items if isinstance(item, Path) and item.suffix.lower() == ".txt"]
    if len(loose) == len(items) > 1:  # the shell has expanded folder/*.txt
        files, folder = [file for path in loose for file in files_in(path, options.encoding)], name_of(loose[0].parent)
        yield _of_files(name or folder, folder, files, True, options, folder)
        return
    one_name_each(name, items)
    for item in items:
        if isinstance(item, Path):
            files = files_in(item, options.encoding)
            are_plain = any(file.suffix == "txt" for file in files) and (item.is_dir() or len(files) > 1)
            yield _of_files(name or name_of(item), str(item), files, are_plain, options, item.name)
        else:
            yield _of_object(item, name or "texts", options)
