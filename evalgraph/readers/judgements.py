"""A sheet of judgements, as a spreadsheet saves it: sorted, filtered, half done, or with further columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import quietly, shorten
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.files import InputFile, files_in, paths_of
from evalgraph.readers.inputs import Checksums, checksums, expand, name_of, one_name_each
from evalgraph.readers.option_use import refuse_unobeyed
from evalgraph.readers.tables.files import format_name, read_grid, sheet_names
from evalgraph.readers.tables.frames import frame_grid
from evalgraph.readers.tables.grid import Grid
from evalgraph.readers.tables.header import HeadedGrid, find_header
from evalgraph.readers.tables.ids import refuse_lost_ids
from evalgraph.readers.tables.numbers import as_numbers
from evalgraph.reading import Reading, Use

WORKSHEET = "judgements"
WORDS = {"yes": 1.0, "partly": 0.5, "no": 0.0}
_NAMES = ("judgement", "judgment")
_FORMATS = ("table", "csv", "tsv", "xlsx", "parquet")


@dataclass(frozen=True)
class NamedJudgements:
    name: str
    label: str
    sheet: pl.DataFrame  # the judged rows: text and concept as written, value, file and line
    files: Checksums
    reading: Reading
    paths: tuple[str, ...] = ()


def _table(grid: Grid) -> HeadedGrid | None:
    return find_header(grid, lambda cells: not set(cells).isdisjoint(_NAMES) and sum(map(bool, cells)) > 2)


def _values(grid: Grid, rows: pl.DataFrame, column: str) -> pl.Series:
    cells = rows[column].str.to_lowercase()
    values = cells.replace_strict(WORDS, default=None, return_dtype=pl.Float64).fill_null(as_numbers(cells))
    if (bad := ~values.is_between(0, 1).fill_null(False)).any():
        message = f"the judgement in this row is {shorten(rows[column].filter(bad)[0])}"
        raise grid.locator(rows)(f"{message}; write yes, no, partly or a number from 0 to 1, or leave it empty.", bad)
    return values


def _of_grid(grid: Grid, options: ReadingOptions, format_name: str) -> tuple[pl.DataFrame, Reading]:
    table = _table(grid)
    if not (table and (verdicts := table.find(_NAMES))):
        raise grid.error("it has no column 'judgement'; fill in a sheet that `evalgraph review` wrote.")
    named = {"text": options.text_column, "concept": options.one_concept_column}
    columns = {role: table.chosen(name or role, f"--{role}-column") for role, name in named.items()}
    rows = table.rows.drop_nulls(verdicts)
    if rows.is_empty():
        raise grid.error("no row is judged; fill in the column 'judgement', and save the sheet.")
    values, at = _values(grid, rows, verdicts), grid.locator(rows)
    for role, column in columns.items():
        if rows[column].has_nulls():
            raise at(f"this row has a judgement and no {role}; restore it.", rows[column].is_null())
        refuse_lost_ids(rows[column], at)
    sheet = rows.select(**columns, value=values, file=pl.lit(grid.label), line="line")
    uses = (Use(role, table.option_name(column), rows[column][0]) for role, column in columns.items())
    return sheet, Reading(
        format_name, (*uses, Use("judgement", table.option_name(verdicts), rows[verdicts][0], False)), sheet=grid.sheet
    )


def _of_file(file: InputFile, options: ReadingOptions) -> tuple[pl.DataFrame, Reading]:
    if options.input_format not in (None, *_FORMATS):
        raise file.error(f"{options.input_format!r} is no format for judgements; choose one of {', '.join(_FORMATS)}.")
    # A judge may have added a sheet of notes.
    names = sheet_names(file, options)
    grid = read_grid(
        file, replace(options, sheet=options.sheet or (WORKSHEET if names[1:] and WORKSHEET in names else None))
    )
    sheet, reading = _of_grid(grid, options, format_name(file, grid, options))
    return sheet, replace(reading, encoding=file.read_as)


def read_judgements(inputs: object, name: str | None, options: ReadingOptions) -> Iterator[NamedJudgements]:
    items = expand(inputs)
    one_name_each(name, items)
    for item in items:
        files, label = [], str(item) if isinstance(item, Path) else f"the {type(item).__name__} of judgements"
        if isinstance(item, list):
            item = pl.DataFrame(
                [
                    row if isinstance(row, Mapping) else dict(zip(("text", "concept", "judgement"), row, strict=True))
                    for row in item
                ],
                dict.fromkeys(("text", "concept", "judgement"), pl.String),
                strict=False,
            )
        if isinstance(item, Path):
            files = files_in(item, options.encoding)
            if len(files) > 1:
                raise InputError(f"{label}: each judge's sheet is one file; name the files in it.")
            sheet, reading = _of_file(files[0], options)
        elif (grid := frame_grid(label, item)) and name:
            sheet, reading = _of_grid(grid, options, "a data frame")
        else:
            raise InputError(
                f"Judgements cannot be read from {label}; pass a path, or rows or a data frame with name=."
            )
        refuse_unobeyed(options, {"input_format", "text_column", "concept_column"}, label, reading)
        own_name = name or name_of(Path(label))
        yield NamedJudgements(own_name, label, sheet, checksums(files, own_name), reading, paths_of(files))


def holds_judgements(path: Path) -> bool:
    """Whether anything at all stands in a column of judgements, on any of the file's sheets."""
    if not (path.is_file() and path.stat().st_size):
        return False
    (file, *_), found = files_in(path), False
    with quietly():
        for number in range(len(names := sheet_names(file, ReadingOptions())) or 1):
            grid = read_grid(file, ReadingOptions(sheet=names[number] if names else None))
            if grid.cells.height and (table := _table(grid)) and (column := table.find(_NAMES)):
                found |= table.rows[column].count() > 0
    return found
