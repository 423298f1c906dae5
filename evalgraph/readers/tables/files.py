"""The grid of a file that holds a table: delimited text, an Excel workbook or Parquet."""

import io

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.files import InputFile
from evalgraph.readers.tables.grid import Grid, grid_of_frame, read_delimited, refuse_too_wide
from evalgraph.readers.tables.workbooks import read_sheet, sheet_titles

MAX_PARQUET_CELLS = 100_000_000


def table_format(file: InputFile, options: ReadingOptions) -> str:
    if options.input_format in ("xlsx", "parquet"):
        return options.input_format
    if file.suffix in ("xls", "ods"):
        raise file.error("this kind of workbook is not read; save it as .xlsx or .csv.")
    if file.name.lower().endswith(".zip"):
        raise file.error("it is an archive among other files; unpack it, or give it by itself.")
    if file.suffix in ("xlsx", "xlsm") or file.head.startswith("PK\x03\x04"):
        return "xlsx"
    return "parquet" if file.suffix == "parquet" or file.head.startswith("PAR1\x15") else "csv"


def sheet_names(file: InputFile, options: ReadingOptions) -> list[str]:
    """Return the names of a workbook's sheets, or an empty list for any other file."""
    return sheet_titles(file) if table_format(file, options) == "xlsx" else []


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


def read_grid(file: InputFile, options: ReadingOptions, offers_all_sheets: bool = False) -> Grid:
    match table_format(file, options):
        case "xlsx":
            return read_sheet(file, options.sheet, offers_all_sheets)
        case "parquet":
            return grid_of_frame(file.label, read_parquet(file))
        case _:
            return read_delimited(file, {"tsv": "\t"}.get(options.input_format or ""))


def format_name(file: InputFile, grid: Grid, options: ReadingOptions) -> str:
    """Return the --input-format value that matches how the grid was read."""
    return "tsv" if grid.delimiter == "\t" else table_format(file, options)
