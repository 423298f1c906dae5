"""Empty rows in a file whose texts are its rows' numbers. Each may be a text with no concept, or only padding."""

from dataclasses import replace
from typing import Any

import polars as pl

from evalgraph.feedback import plural
from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields.model import ROW
from evalgraph.readers.files import InputFile
from evalgraph.readers.tables.header import HeadedGrid
from evalgraph.reading import EVERY_ROW, FILLED_ROW

Line = tuple[int | None, Any]


def _empty_lines(table: HeadedGrid) -> pl.Series:
    """Return the lines without a value, from the header or the file's start on."""
    grid, line = table.grid, pl.col("line")
    breaks = pl.sum_horizontal(pl.exclude("line").str.count_matches("\n")) if grid.delimiter else 0
    ends = grid.cells.select(line, end=line + breaks)
    gaps = ends.select(line, start=pl.col("end").shift(fill_value=0) + 1)
    gaps = gaps.filter(line.is_in(table.rows["line"].implode()))
    # Python's csv module leaves a blank line after every row on Windows.
    if grid.delimiter and gaps.height > 2 and (gaps["line"] - gaps["start"] == 1)[1:].all():
        return gaps["line"].clear()
    between = gaps.select(pl.int_ranges("start", "line").explode(empty_as_null=False)).to_series()
    return between.append(pl.int_range(ends["end"][-1] + 1, grid.last_line + 1, eager=True)).alias("line")


def _ask(empty: list[int], options: ReadingOptions) -> None:
    if options.text_column == ROW:
        answers = [
            Answer.of("yes: it has a number and no concept", text_column=EVERY_ROW),
            Answer.of("no: only the filled rows are numbered", text_column=FILLED_ROW),
        ]
        question = f"it has {plural(len(empty), 'empty row')}, such as line {empty[0]}. Is such a row a text?"
        ask(question, answers, is_about_ids=True)


def with_blank_lines(records: list[Line], file: InputFile, options: ReadingOptions) -> list[Line]:
    """Return the records of JSON Lines, with an empty one for each blank line among them that is a text."""
    if options.text_column not in (ROW, EVERY_ROW):
        return records
    filled, by_line = [number for number, _ in file.lines()], dict(records)
    is_double_spaced = len(filled) > 2 and filled == list(range(1, 2 * len(filled), 2))
    if filled != list(by_line) or is_double_spaced or filled[-1] == len(filled):
        return records
    lines, nothing = range(1, filled[-1] + 1), type(records[0][1])()
    _ask([number for number in lines if number not in by_line], options)
    return [(number, by_line.get(number, nothing)) for number in lines]


def with_empty_rows(table: HeadedGrid, options: ReadingOptions) -> HeadedGrid:
    if options.text_column not in (ROW, EVERY_ROW) or (empty := _empty_lines(table)).is_empty():
        return table
    if not table.grid.has_header:  # A data frame has no padding.
        _ask(empty.to_list(), options)
    return replace(table, rows=pl.concat([table.rows, empty.to_frame()], how="diagonal").sort("line"))
