"""A first row that only numbers the columns, such as `0,1` or `V1,V2`, as programs write for columns without names."""

import re
from dataclasses import replace

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields import values
from evalgraph.readers.shapes.wide import are_marks
from evalgraph.readers.tables.grid import Grid
from evalgraph.readers.tables.header import HeadedGrid, below_header
from evalgraph.reading import ROW_NUMBERS

_NAME = re.compile(r"([CFVXfv]|_c|\.\.\.|Unnamed: |(?i:col|column|var|field|spalte)[ _]?|)(0|[1-9]\d{0,3})(_?)")
_ROWS_TO_TELL = 5  # So many text ids show that the first row has none.


def _numbered_columns(rows: pl.DataFrame) -> tuple[str, list[pl.Series]] | None:
    """Return the first row's prefix and the other cells of each column, if that row counts up from 0 or 1."""
    columns = [column for column in rows.drop("line").head(200) if column.count()]
    if not (columns and (start := _NAME.fullmatch(columns[0][0] or "")) and start[2] in "01"):
        return None
    if any(column[0] != f"{start[1]}{number}{start[3]}" for number, column in enumerate(columns, int(start[2]))):
        return None
    is_again = pl.DataFrame(columns).select(pl.all_horizontal(pl.all().eq_missing(pl.all().first()))).to_series()
    return start[1], [column.filter(~is_again).drop_nulls() for column in columns]


def has_default_header(rows: pl.DataFrame) -> bool:
    """Return whether the first row numbers the columns, and cannot be a row of ids like those below it."""
    prefix, columns = _numbered_columns(rows) or ("", [])
    if not prefix:  # Above small numbers, it may be a row of class indices.
        return any(values.share(column.str.contains(r"^\d{5}|[A-Za-z]")) > 0.9 for column in columns)
    is_matrix, is_one_code = all(map(are_marks, columns[1:] or columns)), len(columns) == 1 and prefix in "CFXfv"
    are_alike = [column.str.contains(rf"^{re.escape(prefix)}\d+$").any() for column in columns]
    is_unlike = not any(are_alike) or (not are_alike[0] and columns[0].len() >= _ROWS_TO_TELL)
    return is_unlike and not (is_matrix or is_one_code)


def _answers_about_header(grid: Grid, options: ReadingOptions) -> list[Answer]:
    """Return the two readings of a first row that counts from 0, unless an option or a matrix below it settles that."""
    _, columns = _numbered_columns(grid.cells) or ("", [])
    if options.text_column in ROW_NUMBERS:
        if options.concept_column or all(map(are_marks, columns)):
            return []
        return [
            Answer.of("yes, as pandas writes it", concept_column=map(str, range(len(columns)))),
            Answer.of("no: those are concepts", concept_column=map(str, range(1, len(columns) + 1))),
        ]
    if options.text_column or all(map(are_marks, columns[1:])):
        return []
    return [
        Answer.of("yes, as pandas writes it", text_column="0", concept_column="1"),
        Answer.of("no: text 0 has the concept 1", text_column="1"),
    ]


def below_default_header(grid: Grid, options: ReadingOptions) -> HeadedGrid | None:
    """Return the table below such a header. No column has the number 0, so an option with it says that it is one."""
    if "0" in (options.text_column, *options.concept_column) and grid.row(0)[0] == "0":
        return below_header(grid, 0)
    if has_default_header(grid.cells):
        return replace(below_header(grid, 0), names=[])
    if grid.row(0)[0] == "0" and not options.select and (answers := _answers_about_header(grid, options)):
        ask("its first row counts up from 0. Is that a header?", answers, is_about_ids=True)
    return None
