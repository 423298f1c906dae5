"""Rows that programs put between a table's header and its data, or below the data."""

import re
from dataclasses import replace

import polars as pl

from evalgraph.readers.fields import names
from evalgraph.readers.shapes.tabular import stands_above_marks
from evalgraph.readers.tables.header import HeadedGrid, fold
from evalgraph.readers.tables.numbers import as_numbers


def _without_labels_row(table: HeadedGrid) -> HeadedGrid:
    """Drop the row below a matrix's header that has no text, and only gives each concept's label."""
    rows = table.rows
    starts_with_texts = table.names and fold(table.names[0]) in ("", *names.TEXT_OR_SUBJECT_NAMES)
    is_header = starts_with_texts and rows.height > 1 and rows["0"][0] is None and stands_above_marks(rows)
    return replace(table, rows=rows[1:]) if is_header else table


def _without_questions(table: HeadedGrid) -> HeadedGrid:
    """Qualtrics writes three rows of headers: its names, the questions, and ids of its own."""
    is_last_header = table.rows["0"].head(3).str.starts_with('{"ImportId":')
    if not is_last_header.any():
        return table
    return replace(table, names=table.grid.row(0), rows=table.rows[is_last_header.arg_true()[0] + 1 :])


def _without_margins(table: HeadedGrid) -> HeadedGrid:
    """Drop a cross table's totals: a last row of sums, and the column of its name, such as `All` or `Grand Total`."""
    rows, folded = table.rows, list(map(fold, table.names))
    last = rows.row(-1)[1:] if rows.height > 1 else ()
    if not (totals := [str(folded.index(fold(cell))) for cell in last if fold(cell) and fold(cell) in folded]):
        return table
    numbers = [as_numbers(column) for column in rows.get_columns()[1:]]
    counts = [column for column in numbers if column[-1] is not None]
    are_sums = all(column[:-1].sum() == column[-1] for column in counts)
    total = as_numbers(rows[totals[0]])[-1]
    if not (are_sums and total and total > 1 and 2 * total == sum(column[-1] for column in counts)):
        return table
    return replace(table, rows=rows[:-1].with_columns(pl.lit(None, pl.String).alias(totals[0])))


def only_data(table: HeadedGrid) -> HeadedGrid:
    if re.fullmatch(r"Row Labels\|(Count|Sum) of [^|]*", "|".join(filter(None, table.names))):
        raise table.grid.error("this pivot table has its texts and concepts in one column; show it in tabular form.")
    return _without_labels_row(_without_margins(_without_questions(table)))
