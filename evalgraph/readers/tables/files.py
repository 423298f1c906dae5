"""The grid of a file that holds a table: delimited text, an Excel workbook or Parquet."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, shorten
from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, Question, QuestionError
from evalgraph.readers.files import MAX_BYTES_IN_MEMORY, InputFile, check_archive
from evalgraph.readers.tables.grid import Grid, grid_of_frame, grid_of_rows, read_delimited, refuse_too_wide

MAX_PARQUET_CELLS = 100_000_000


def table_format(file: InputFile, options: ReadingOptions) -> str:
    if options.input_format in ("xlsx", "parquet"):
        return options.input_format
    if file.suffix in ("xls", "ods"):
        raise file.error("this kind of workbook is not read; save it as .xlsx or .csv.")
    if file.suffix in ("xlsx", "xlsm") or file.head.startswith("PK\x03\x04"):
        return "xlsx"
    return "parquet" if file.suffix == "parquet" or file.head.startswith("PAR1\x15") else "csv"


def _shown(cell: Any) -> str | None:
    """Return a workbook cell as the user typed it, as far as that can be told."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    if isinstance(value, int | float) and not isinstance(value, bool) and float(value).is_integer():
        if abs(value) >= 1e15:  # Excel keeps fifteen digits, and this form is refused as an id
            return f"{value:E}"
        # A format of zeros shows the leading zeros that the number lacks.
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return None if value is None else str(value)


def _first_words(sheet: Any) -> str:
    return ", ".join(str(cell) for cell in next(filter(any, sheet.values)) if cell is not None)


def _sheet(file: InputFile, workbook: Any, choice: str | None) -> Any:
    sheets = workbook.worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly, which would hide rows
    if choice is None:
        found = [s for s in sheets if s.sheet_state == "visible" and any(any(row) for row in s.values)] or sheets[:1]
    else:
        found = [sheet for sheet in sheets if sheet.title.casefold() == choice.casefold()]
        found = found or [sheet for number, sheet in enumerate(sheets, 1) if str(number) == choice]
    if choice is None and len(found) > 1:
        answers = (Answer.of(shorten(_first_words(sheet)), sheet=sheet.title) for sheet in found)
        raise QuestionError([Question("which sheet is meant?", tuple(answers), file.label, is_about_ids=True)])
    if len(found) != 1:
        raise file.error(
            f"its sheets are {listing((repr(sheet.title) for sheet in sheets), 20)}; choose one with --sheet."
        )
    return found[0]


@contextmanager
def _workbook(file: InputFile) -> Iterator[Any]:
    from openpyxl import load_workbook

    data = io.BytesIO(file.data())
    try:
        check_archive(file.label, zipfile.ZipFile(data), file.stored_size, MAX_BYTES_IN_MEMORY)
        with warnings.catch_warnings(action="ignore"):  # about styles and other things that are not read
            yield load_workbook(data, read_only=True, data_only=True, keep_links=False)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise file.error(
            f"it cannot be read as an .xlsx workbook ({str(error)[:100]}); try saving it again."
        ) from error


def sheet_names(file: InputFile, options: ReadingOptions) -> list[str]:
    """Return the names of a workbook's sheets, or an empty list for any other file."""
    if table_format(file, options) != "xlsx":
        return []
    with _workbook(file) as workbook:
        return [sheet.title for sheet in workbook.worksheets]


def _read_workbook(file: InputFile, choice: str | None) -> Grid:
    with _workbook(file) as workbook:
        sheet = _sheet(file, workbook, choice)
        rows = {}
        for number, row in enumerate(sheet.rows, 1):
            if any(cells := list(map(_shown, row))):
                while cells[-1] is None:  # a format on empty cells makes a row longer than its values
                    cells.pop()
                refuse_too_wide(file.label, len(cells))
                if any(cell.value is not None and cell.font.strike for cell in row):
                    raise file.error(
                        "a cell is struck through; delete it if it does not count, or else unstrike it.", number
                    )
                rows[number] = cells
    title = sheet.title if choice or len(workbook.worksheets) > 1 else None
    return Grid(file.label, grid_of_rows(file.label, list(rows.values()), list(rows)), sheet=title)


def _width(dtype: object) -> int:
    """Count the Parquet columns of a type, where each field of a struct is a column."""
    if isinstance(dtype, pl.Struct):
        return sum(_width(field.dtype) for field in dtype.fields)
    return _width(dtype.inner) if isinstance(dtype, pl.List | pl.Array) else 1


def _cells(column: pl.Series) -> int:
    if isinstance(column.dtype, pl.Struct):
        return sum(map(_cells, column.struct.unnest()))
    return _cells(column.explode(empty_as_null=True)) if isinstance(column.dtype, pl.List | pl.Array) else column.len()


def read_parquet(file: InputFile) -> pl.DataFrame:
    refusal = file.error(f"it has over {MAX_PARQUET_CELLS:,} cells, which is the limit; split it.")
    try:
        table = pl.scan_parquet(io.BytesIO(file.data()))
        refuse_too_wide(file.label, width := sum(map(_width, table.collect_schema().dtypes())))
        if table.select(pl.len()).collect().item() * width > MAX_PARQUET_CELLS:
            raise refusal
        # How many items the lists hold is known only once they are read.
        if sum(map(_cells, frame := table.collect())) > MAX_PARQUET_CELLS:
            raise refusal
        return frame
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise file.error(f"it cannot be read as Parquet ({str(error)[:100]}); it may be cut off.") from error


def read_grid(file: InputFile, options: ReadingOptions) -> Grid:
    match table_format(file, options):
        case "xlsx":
            return _read_workbook(file, options.sheet)
        case "parquet":
            return grid_of_frame(file.label, read_parquet(file))
        case _:
            return read_delimited(file, {"tsv": "\t"}.get(options.input_format or ""))


def format_name(file: InputFile, grid: Grid, options: ReadingOptions) -> str:
    """Return the --input-format value that matches how the grid was read."""
    return "tsv" if grid.delimiter == "\t" else table_format(file, options)
