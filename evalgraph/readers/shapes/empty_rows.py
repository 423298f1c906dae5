"""Empty rows in a table whose texts are its rows' numbers. Each may be a text with no concept, or only padding."""

from dataclasses import replace

import polars as pl

from evalgraph.feedback import plural
from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields.model import ROW
from evalgraph.readers.tables.header import HeadedGrid
from evalgraph.reading import EVERY_ROW, FILLED_ROW


def _empty_lines(table: HeadedGrid) -> pl.Series:
    """Return the lines without a value, from the header or the file's start to the last row."""
    cells, line = pl.exclude("line"), pl.col("line")
    breaks = pl.sum_horizontal(cells.str.count_matches("\n")) if table.grid.delimiter else 0
    gaps = table.grid.cells.select(line, start=(line + breaks).shift(fill_value=0) + 1)
    gaps = gaps.filter(line.is_in(table.rows["line"].implode()))
    # Python's csv module leaves a blank line after every row on Windows.
    if gaps.height > 2 and (gaps["line"] - gaps["start"] == 1)[1:].all():
        return gaps["line"].clear()
    return gaps.select(pl.int_ranges("start", "line").explode(empty_as_null=False).alias("line")).to_series()


def _with_rows_at(table: HeadedGrid, lines: pl.Series) -> HeadedGrid:
    return replace(table, rows=pl.concat([table.rows, lines.to_frame()], how="diagonal").sort("line"))


def with_empty_rows(table: HeadedGrid, options: ReadingOptions) -> HeadedGrid:
    if options.text_column not in (ROW, EVERY_ROW) or (empty := _empty_lines(table)).is_empty():
        return table
    if options.text_column == ROW:
        answers = [
            Answer.of("yes: it has a number and no concept", text_column=EVERY_ROW),
            Answer.of("no: only the filled rows are numbered", text_column=FILLED_ROW),
        ]
        question = f"it has {plural(empty.len(), 'empty row')}, such as line {empty[0]}. Is such a row a text?"
        ask(question, answers, is_about_ids=True)
    return _with_rows_at(table, empty)


def with_every_row_of_frame(table: HeadedGrid, height: int, options: ReadingOptions) -> HeadedGrid:
    """A data frame has no padding, so each of its rows is a text."""
    lines = pl.int_range(1, height + 1, eager=True).alias("line")
    empty = lines.filter(~lines.is_in(table.grid.cells["line"].implode()))
    return _with_rows_at(table, empty) if options.text_column in (ROW, EVERY_ROW) else table
