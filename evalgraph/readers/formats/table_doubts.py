"""Warnings about a table that can be read, but perhaps not as its author meant."""

import polars as pl

from evalgraph.feedback import shorten, warn
from evalgraph.readers.tables.header import Table, fold
from evalgraph.readers.tables.numbers import as_numbers

_NO, _YES = {"0", "false", "no"}, {"1", "true", "yes"}
_MAY_NAME_SOURCES = {"model", "modelname", "method", "run", "runid", "tool", "source", "coder", "reviewer", "user"}


def is_verdict(cells: pl.Series) -> bool:
    return cells.n_unique() < 7 and set(cells.drop_nulls().str.to_lowercase()) <= _NO | _YES


def is_fractions(cells: pl.Series) -> bool:
    numbers = as_numbers(cells)
    return numbers.count() == cells.count() and bool((numbers % 1 != 0).any())


def doubt_columns(table: Table, cells: pl.DataFrame, unread: list[str], has_score: bool, role: str) -> None:
    """`unread` are the columns that decide nothing about which annotations there are."""
    label = table.grid.label
    for column in unread:
        name, values = table.name(column), cells[column]
        if is_verdict(values) and values.str.to_lowercase().is_in(list(_NO)).any():
            warn(
                f"{label}: rows whose {name!r} is 0, false or no count as annotations too; "
                "if they are rejections, empty their concept."
            )
        elif fold(name) in _MAY_NAME_SOURCES and values.drop_nulls().n_unique() > 1:
            warn(
                f"{label}: all rows make one {role}, whatever their {name!r}; to part them, call that column {role!r}."
            )
        elif not has_score and role == "algorithm" and is_fractions(values):
            warn(f"{label}: {name!r} is not read as the score; if it is one, name it with --score-column.")


def doubt_scores(label: str, rows: pl.DataFrame, in_order_of_rank: bool) -> None:
    """A higher score is better, which is not so of ranks and distances."""
    if not rows["score"].count():
        concepts = rows["concept"].drop_nulls().head(200)
        if concepts.len() and concepts.str.contains(r"[(\[]\s*-?\d*\.\d+\s*[)\]]$").all():
            warn(f"{label}: the scores in cells such as {shorten(concepts[0])} are not read; give them a column.")
        return
    position, step = pl.int_range(1, pl.len() + 1).over("text"), pl.col("score").diff().over("text")
    if rows.select((pl.col("score") == position).all(ignore_nulls=False) & (position > 1).any()).item():
        warn(
            f"{label}: the scores run 1, 2, 3 … in every text, like ranks, but a higher score is better; "
            "if they are ranks, call the column 'rank'."
        )
    elif in_order_of_rank and rows.select((step > 0).sum() > (step < 0).sum()).item():
        warn(
            f"{label}: the scores rise with the rank, but a higher score is better; if they are distances, negate them."
        )
